//! What the checker remembers of each piece of a resource.

use super::history::{Discard, History};
use super::operation::Actor;
use crate::sync::masks::Layout;
use crate::sync::plan::{Range, Rect, Transfer};
use std::rc::Rc;

/// Bytes of a buffer, or subresources of an image, to which all the same things have happened.
#[derive(Clone, Debug, PartialEq)]
pub struct Cell {
    /// Absent until a use says what it expects, in a plan that does not state its start.
    pub layout: Option<Layout>,
    /// A wrong layout that a pass stated. A barrier from it is the same mistake, and is not reported again.
    pub mistaken_for: Option<Layout>,
    pub owner: Owner,
    /// A stream has written nothing here yet, so there are no contents to lose.
    pub is_blank: bool,
    /// Rectangles that do not overlap and that cover everything. There is one, unless uses have stated rectangles.
    tiles: Vec<(Rect, History)>,
}

/// Which queue family may use the contents.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Owner {
    Anyone,
    Family(u32),
    Released(TransferHalf),
}

/// What a release and its acquire must agree on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TransferHalf {
    pub transfer: Transfer,
    pub range: Range,
    pub layouts: [Layout; 2],
}

const EVERYWHERE: Rect = Rect { min: [0; 2], max: [u32::MAX; 2] };

impl Cell {
    pub fn new(layout: Option<Layout>, family: Option<u32>) -> Self {
        let (owner, tiles) = (family.map_or(Owner::Anyone, Owner::Family), vec![(EVERYWHERE, History::default())]);
        Self { layout, mistaken_for: None, owner, is_blank: false, tiles }
    }

    /// A write through one alias leaves the others undefined, and an image among them in no layout.
    pub fn lose_to_alias(&mut self, actor: &Rc<Actor>, frame: u64, is_image: bool) {
        for (_, history) in self.tiles.iter_mut().filter(|_| !self.is_blank) {
            history.discarded =
                Some(Discard { actor: actor.clone(), frame, real_layout: None, is_partly_rewritten: false });
        }
        self.owner = Owner::Anyone;
        if is_image {
            (self.layout, self.mistaken_for) = (Some(Layout::UNDEFINED), None);
        }
    }

    pub fn histories(&self) -> impl Iterator<Item = &History> {
        self.tiles.iter().map(|(_, history)| history)
    }

    pub fn has_some_contents(&self) -> bool {
        self.histories().any(|history| history.discarded.is_none())
    }

    /// The histories of exactly the texels in `rect`, or of all.
    pub fn histories_in(&mut self, rect: Option<Rect>) -> impl Iterator<Item = &mut History> {
        if let Some(rect) = rect {
            self.cut_along(rect);
        }
        let inside = self.tiles.iter_mut().filter(move |(tile, _)| rect.is_none_or(|rect| tile.overlaps(rect)));
        inside.map(|(_, history)| history)
    }

    /// Splits each tile that lies partly within `rect`.
    fn cut_along(&mut self, rect: Rect) {
        for index in 0..self.tiles.len() {
            if !self.tiles[index].0.overlaps(rect) {
                continue;
            }
            for axis in 0..2 {
                let tile = self.tiles[index].0;
                let (mut below, mut above) = (tile, tile);
                (below.max[axis], above.min[axis]) = (rect.min[axis], rect.max[axis]);
                for outside in [below, above].into_iter().filter(|part| part.min[axis] < part.max[axis]) {
                    self.tiles.push((outside, self.tiles[index].1.clone()));
                }
                let inside = &mut self.tiles[index].0;
                inside.min[axis] = tile.min[axis].max(rect.min[axis]);
                inside.max[axis] = tile.max[axis].min(rect.max[axis]);
            }
        }
    }

    /// Makes the tiles one again, if they have come to have the same history.
    pub fn join_tiles(&mut self) {
        if self.tiles.len() > 1 && self.tiles.windows(2).all(|pair| pair[0].1 == pair[1].1) {
            self.tiles.truncate(1);
            self.tiles[0].0 = EVERYWHERE;
        }
    }

    /// About how many accesses its tiles hold beyond those of the first.
    pub fn tiled_size(&self) -> usize {
        (self.tiles.len() - 1) * (1 + self.tiles[0].1.accesses().count())
    }

    /// What a visit to it costs. Of many tiles, a visit mostly only passes each by.
    pub fn weight(&self) -> usize {
        let first = &self.tiles[0].1;
        1 + first.writes.len() + first.reads.len() + self.tiles.len() / 8
    }
}
