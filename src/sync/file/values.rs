//! The kinds of value that a plan file's keys take.

use super::names::Spelled;
use crate::spelling;
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer, StrDeserializer};
use serde::de::{self, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use std::{fmt, marker::PhantomData, str::FromStr};
use toml::Spanned;

/// A list, each item with its place in the file. A lone item is a list of one.
#[derive(Serialize)]
pub struct List<T>(pub Vec<Spanned<T>>);

/// One of Vulkan's names. A mask is names joined by `|`, or a list of them.
#[derive(Clone, Copy)]
pub struct Named<T>(pub T);

/// One of a few words, in any case.
#[derive(Clone, Copy)]
pub struct Choice<T>(pub T);

/// A number, or a name that stands for one, such as `VK_WHOLE_SIZE`.
#[derive(Clone, Deserialize, Serialize)]
#[serde(untagged, expecting = "expected a whole number, 0 or more")]
pub enum Amount {
    Number(u64),
    Name(String),
}

impl<T> FromIterator<T> for List<T> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Self(items.into_iter().map(|item| Spanned::new(0..0, item)).collect())
    }
}

/// The items of a list that may be absent.
pub fn items<T>(list: &Option<List<T>>) -> &[Spanned<T>] {
    list.as_ref().map_or(&[], |list| &list.0)
}

enum OneOrMany<T, Item> {
    One(T),
    Many(Vec<Item>),
}

/// serde's untagged enums would lose the spans, and the cause of an error.
impl<'de, T: Deserialize<'de>, Item: Deserialize<'de>> Deserialize<'de> for OneOrMany<T, Item> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Either<T, Item>(PhantomData<(T, Item)>);

        impl<'de, T: Deserialize<'de>, Item: Deserialize<'de>> Visitor<'de> for Either<T, Item> {
            type Value = OneOrMany<T, Item>;

            fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
                out.write_str("text in quotes, a table or a list")
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<Self::Value, E> {
                T::deserialize(StrDeserializer::new(text)).map(OneOrMany::One)
            }

            /// C code gives an empty mask as 0.
            fn visit_i64<E: de::Error>(self, number: i64) -> Result<Self::Value, E> {
                if number == 0 {
                    self.visit_str("0")
                } else {
                    Err(E::invalid_type(de::Unexpected::Signed(number), &self))
                }
            }

            fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Self::Value, A::Error> {
                T::deserialize(MapAccessDeserializer::new(map)).map(OneOrMany::One)
            }

            fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<Self::Value, A::Error> {
                Vec::deserialize(SeqAccessDeserializer::new(list)).map(OneOrMany::Many)
            }
        }

        deserializer.deserialize_any(Either(PhantomData))
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for List<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let whole = Spanned::<OneOrMany<T, Spanned<T>>>::deserialize(deserializer)?;
        let span = whole.span();
        Ok(Self(match whole.into_inner() {
            OneOrMany::One(item) => vec![Spanned::new(span, item)],
            OneOrMany::Many(items) => items,
        }))
    }
}

impl<'de, T: Spelled> Deserialize<'de> for Named<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let value = match OneOrMany::<String, String>::deserialize(deserializer)? {
            OneOrMany::One(text) => T::vocabulary().parse([&*text].into_iter()),
            // An empty list is an empty mask.
            OneOrMany::Many(texts) if texts.is_empty() => T::vocabulary().parse(["NONE"].into_iter()),
            OneOrMany::Many(texts) => T::vocabulary().parse(texts.iter().map(String::as_str)),
        };
        Ok(Self(value.map_err(de::Error::custom)?.expect("there was a name")))
    }
}

impl<T: Spelled> Serialize for Named<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.0.name())
    }
}

impl<'de, T: FromStr + strum::VariantNames> Deserialize<'de> for Choice<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        text.trim().parse().map(Self).map_err(|_| de::Error::custom(spelling::unknown("value", &text, T::VARIANTS)))
    }
}

impl<T: fmt::Display> Serialize for Choice<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&self.0)
    }
}
