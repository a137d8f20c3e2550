//! Makes recordings that can be read, of calls that no valid program would make.

use crate::format::{ChunkHeader, CommandCall, Record, RecordEntry};
use fastrand::Rng;
use serde::{Deserialize, Serialize};

/// Numbers at the edges of Vulkan's types and of the decoder's limits.
const EDGES: [u64; 14] =
    [0, 1, 2, 3, 31, 32, 64, 1 << 16, (1 << 31) - 1, 1 << 31, (1 << 32) - 2, (1 << 32) - 1, 1 << 63, u64::MAX];

/// The entries of one recording, each in its encoding and with its process.
pub struct Mutator {
    entries: Vec<(u64, Vec<u8>)>,
    /// The calls of all its command buffers.
    calls: Vec<Vec<u8>>,
}

fn encode(value: &impl Serialize) -> Vec<u8> {
    postcard::to_extend(value, Vec::new()).unwrap()
}

fn chunk(process: u64, entries: &[u8]) -> Vec<u8> {
    [&ChunkHeader::of(process, entries).to_bytes()[..], entries].concat()
}

/// The encodings of values that follow each other.
fn split<'a, T: Deserialize<'a>>(mut bytes: &'a [u8]) -> Vec<Vec<u8>> {
    let mut values = Vec::new();
    while let Ok((_, rest)) = postcard::take_from_bytes::<T>(bytes) {
        values.push(bytes[..bytes.len() - rest.len()].into());
        bytes = rest;
    }
    values
}

fn decode(entry: &[u8]) -> RecordEntry<'_> {
    postcard::from_bytes(entry).unwrap()
}

/// Each number of the encoding ends with a byte below 128.
fn numbers(bytes: &[u8]) -> Vec<&[u8]> {
    bytes.split_inclusive(|byte| *byte < 128).collect()
}

/// Gives one number an edge's value, or one of `other`'s, which is how handles get mixed up.
fn change_number(value: &mut Vec<u8>, other: &[u8], is_readable: fn(&[u8]) -> bool, rng: &mut Rng) {
    for _ in 0..10 {
        let (mut own, edge) = (numbers(value), encode(&rng.choice(EDGES).unwrap()));
        let place = rng.usize(..own.len());
        own[place] = if rng.u8(..3) == 0 { rng.choice(numbers(other)).unwrap() } else { &edge };
        if let Some(changed) = Some(own.concat()).filter(|changed| is_readable(changed)) {
            return *value = changed;
        }
    }
}

/// Drops or repeats the item at `place`, or moves it a little.
fn disorder<T: Clone>(items: &mut Vec<T>, place: usize, rng: &mut Rng) {
    let near = rng.usize(place.saturating_sub(20)..items.len().min(place + 20));
    match rng.u8(..3) {
        0 => drop(items.remove(place)),
        1 => items.insert(near, items[place].clone()),
        _ => items.swap(place, near),
    }
}

impl Mutator {
    pub fn new(chunks: &[(u64, &[u8])]) -> Self {
        let of_chunk = |&(process, bytes)| split::<RecordEntry>(bytes).into_iter().map(move |entry| (process, entry));
        let mut entries: Vec<(u64, _)> = chunks.iter().flat_map(of_chunk).collect();
        // These are many, and never reach the decoder.
        entries.retain(|(_, entry)| !matches!(decode(entry).record, Record::Symbol { .. }));
        let calls = entries.iter().flat_map(|(_, entry)| match decode(entry).record {
            Record::Calls { calls, .. } => split::<CommandCall>(calls),
            _ => Vec::new(),
        });
        Self { calls: calls.collect(), entries }
    }

    /// The entries after some changes, each as a chunk with valid checksums.
    pub fn chunks(&self, rng: &mut Rng) -> Vec<u8> {
        let mut entries = self.entries.clone();
        // Few changes leave more for the decoder to follow, and many are likelier to meet.
        for _ in 0..1 + (entries.len() >> rng.u8(2..7)) {
            // Command buffers are few among the entries, and hold most of the numbers.
            let mut places = Vec::from_iter((0..rng.choice([1, 20]).unwrap()).map(|_| rng.usize(..entries.len())));
            places.sort_by_key(|&place| !matches!(decode(&entries[place].1).record, Record::Calls { .. }));
            let place = places[0];
            let other = entries[rng.usize(place.saturating_sub(20)..=place)].1.clone();
            let entry = &mut entries[place].1;
            match decode(entry) {
                _ if rng.u8(..8) == 0 => disorder(&mut entries, place, rng),
                RecordEntry { device, record: Record::Calls { handle, calls } } => {
                    let calls = &self.change_calls(split::<CommandCall>(calls), rng);
                    *entry = encode(&RecordEntry { device, record: Record::Calls { handle, calls } });
                }
                RecordEntry { device, record: Record::ShaderModule { handle, code } } if code.len() >= 4 => {
                    let (code, word) = (&mut code.to_vec(), rng.usize(..code.len() / 4) * 4);
                    let value = if rng.bool() { rng.choice(EDGES).unwrap() as u32 } else { rng.u32(..100) };
                    code[word..word + 4].copy_from_slice(&value.to_le_bytes());
                    *entry = encode(&RecordEntry { device, record: Record::ShaderModule { handle, code } });
                }
                _ => {
                    let is_readable =
                        |bytes: &[u8]| matches!(postcard::take_from_bytes::<RecordEntry>(bytes), Ok((_, [])));
                    change_number(entry, &other, is_readable, rng);
                }
            }
        }
        Vec::from_iter(entries.iter().map(|(process, entry)| chunk(*process, entry))).concat()
    }

    /// The entries, with command buffers that do nothing but execute themselves many times.
    pub fn endless_chunks(&self) -> Vec<u8> {
        let changed = self.entries.iter().map(|(process, entry)| match decode(entry) {
            RecordEntry { device, record: Record::Calls { handle, .. } } => {
                let calls = &encode(&CommandCall::Execute { command_buffers: vec![handle; 30] });
                chunk(*process, &encode(&RecordEntry { device, record: Record::Calls { handle, calls } }))
            }
            _ => chunk(*process, entry),
        });
        Vec::from_iter(changed).concat()
    }

    fn change_calls(&self, mut calls: Vec<Vec<u8>>, rng: &mut Rng) -> Vec<u8> {
        let is_readable = |bytes: &[u8]| matches!(postcard::take_from_bytes::<CommandCall>(bytes), Ok((_, [])));
        for _ in 0..rng.usize(1..=calls.len() / 3 + 1) {
            let (place, other) = (rng.usize(..=calls.len()), rng.choice(&self.calls).unwrap());
            match rng.u8(..6) {
                kind if kind == 0 || place == calls.len() => calls.insert(place, other.clone()),
                1 => disorder(&mut calls, place, rng),
                _ => change_number(&mut calls[place], other, is_readable, rng),
            }
        }
        calls.concat()
    }
}
