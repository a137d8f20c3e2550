//! What only a third queue brings about.

use super::bench::*;
use crate::sync::plan::{Queue, QueueId, QueueKind, Sharing};
use crate::sync::strategy::{COMPUTE, GRAPHICS, QueueLayout};
use crate::sync::usage::Usage;

const THIRD: QueueId = QueueId::from_raw_unchecked(2);

fn with_transfer_queue(settings: &str) -> Bench {
    let mut bench = Bench::with(settings);
    bench.queues = Some(QueueLayout::Transfer.queues());
    bench
}

#[test]
fn an_orphaned_release_reaches_a_third_family_by_way_of_its_destination() {
    let mut bench = with_transfer_queue("");
    let state = bench.buffer("state");
    bench.pass("simulate", COMPUTE, &[(state, UPDATE)]);
    bench.pass("draw", GRAPHICS, &[(state, Usage::VertexBuffer)]);
    bench.steady();
    bench.graph.tasks.clear();
    bench.pass("save", THIRD, &[(state, Usage::CopySource)]);
    assert_eq!(
        outline(&bench.frame()),
        ["compute: wait at ALL_COMMANDS, acquire, release", "transfer: wait at ALL_COMMANDS, acquire, save"]
    );
}

#[test]
fn one_submit_waits_for_two_queues() {
    let mut bench = with_transfer_queue("");
    let (vertices, data) = (bench.buffer("vertices"), bench.buffer("data"));
    [vertices, data].into_iter().for_each(|buffer| bench.declared(buffer).sharing = Sharing::Concurrent);
    bench.pass("simulate", COMPUTE, &[(data, WRITE)]);
    bench.pass("upload", THIRD, &[(vertices, Usage::CopyDestination)]);
    bench.pass("draw", GRAPHICS, &[(vertices, Usage::VertexBuffer), (data, READ)]);
    assert_eq!(outline(&bench.frame())[2], "graphics: wait at COMPUTE_SHADER, wait at VERTEX_ATTRIBUTE_INPUT, draw");
}

#[test]
fn a_release_waits_for_the_other_readers_of_its_family() {
    let mut bench = Bench::with("schedule=declared");
    let queues = bench.queues.insert(QueueLayout::Split.queues());
    queues.push(Queue { name: "second".into(), kind: QueueKind::Graphics, family: 0 });
    let data = bench.buffer("data");
    bench.pass("write", GRAPHICS, &[(data, WRITE)]);
    bench.pass("first", GRAPHICS, &[(data, READ)]);
    bench.pass("beside", THIRD, &[(data, READ)]);
    bench.pass("abroad", COMPUTE, &[(data, UPDATE)]);
    assert!(outline(&bench.frame()).contains(&"second: wait at ALL_COMMANDS, release".into()));
}

#[test]
fn a_transfer_queue_gets_barriers_in_place_of_events() {
    let mut bench = with_transfer_queue("events=on schedule=declared");
    let data = bench.buffer("data");
    bench.pass("upload", THIRD, &[(data, Usage::CopyDestination)]);
    bench.pass("bystander", THIRD, &[]);
    bench.pass("save", THIRD, &[(data, Usage::CopySource)]);
    assert_eq!(outline(&bench.frame()), ["transfer: upload, bystander, barrier, save"]);
}
