//! Runs the stages on a batch that is on the device.

use std::cell::RefCell;
use std::iter::once;

use super::Gpu;
use super::list::List;
use super::network::{Listing, Tensors, Wanted};
use super::photos::Photos;
use crate::Result;
use crate::array::{Commands, Traffic};
use crate::backend::{Batch, Hit, Inspection, Looks, OnHits, Passed, Scan, SecondLook, Verdict};
use crate::geometry::{Rect, Size};
use crate::imaging::View;
use crate::model::{Framing, Stage};

/// The side of P's tiles, in cells. Larger ones overlap less, and waste more at a level's edges.
const TILE_CELLS: usize = 24;

/// A batch whose photos are on the device. Its views are numbered as those are.
pub(crate) struct Loaded<'a> {
    pub(super) gpu: &'a Gpu,
    pub(super) photos: Photos,
    pub(super) commands: RefCell<Commands<'a>>,
}

/// One input of a network.
struct Square<'a> {
    image: &'a View<'a>,
    rect: Rect,
    wanted: Wanted,
}

/// What is done with some squares before the host waits.
#[derive(Clone, Copy)]
struct Pass {
    stage: Stage,
    /// Along a side of each square.
    cells: usize,
    /// The host cannot say which faces are due one without a further wait, so all get it.
    second_look: Option<Framing>,
}

impl Pass {
    /// The first look, and perhaps the second.
    fn looks(self) -> impl Iterator<Item = Option<Framing>> {
        once(None).chain(self.second_look.map(Some))
    }
}

/// A cell that passed.
struct Cell {
    is_second_look: bool,
    square: usize,
    column: usize,
    row: usize,
    verdict: Verdict,
}

impl Loaded<'_> {
    pub fn traffic(&self) -> Traffic {
        self.commands.borrow().traffic
    }

    /// The cells that pass. Those of each look are in order.
    fn evaluate(&self, pass: Pass, squares: &[Square]) -> Result<Vec<Cell>> {
        if squares.is_empty() {
            return Ok(Vec::new());
        }
        let Gpu { device, networks, tensor_bytes, spares, .. } = self.gpu;
        let Pass { stage, cells, .. } = pass;
        let outputs = networks[stage as usize].outputs;
        let cells_per_square = cells * cells * pass.looks().count();
        let squares_per_list = (tensor_bytes / List::bytes_for(cells_per_square, outputs)).max(1);
        let mut lists = Vec::new();
        for group in squares.chunks(squares_per_list) {
            let list = List::new(group.len() * cells_per_square, outputs, device, spares)?;
            self.gpu.with_tensors(|tensors| self.run(pass, group, tensors, &list))?;
            lists.push(list);
        }
        let fetched = List::fetch(lists, &mut self.commands.borrow_mut(), spares)?;

        let mut passed = Vec::new();
        for (index, (group, words)) in squares.chunks(squares_per_list).zip(&fetched).enumerate() {
            let mut entries: Vec<&[u32]> = words.chunks_exact(1 + outputs).collect();
            entries.sort_unstable_by_key(|entry| entry[0]);
            passed.extend(entries.into_iter().map(|entry| {
                let number = entry[0] as usize;
                let input = number / (cells * cells);
                Cell {
                    is_second_look: input >= group.len(),
                    square: index * squares_per_list + input % group.len(),
                    column: number % cells,
                    row: number / cells % cells,
                    verdict: Verdict::new(entry[1..].iter().copied().map(f32::from_bits)),
                }
            }));
        }
        Ok(passed)
    }

    /// Starts the work, and does not wait for it. Second looks are numbered after all first ones.
    fn run(
        &self,
        pass: Pass,
        squares: &[Square],
        tensors: &mut Tensors,
        list: &List,
    ) -> Result<()> {
        let Gpu { kernels, networks, tensor_bytes, .. } = self.gpu;
        let Pass { stage, cells, .. } = pass;
        let network = &networks[stage as usize];
        let side = self.side_for(stage, cells);
        let at_once = tensor_bytes / 4 / network.largest_tensor(side);
        ensure!(at_once > 0, InvalidModel, "{} is too wide for the GPU", stage.name());
        let commands = &mut *self.commands.borrow_mut();
        for (turn, group) in squares.chunks(at_once).enumerate() {
            group[0].image.cancel.check()?;
            let crops: Vec<_> = group.iter().map(|square| (square.image, square.rect)).collect();
            let wanted: Vec<Wanted> = group.iter().map(|square| square.wanted).collect();
            for (look, framing) in pass.looks().enumerate() {
                self.photos.sample(&crops, side, framing, tensors, kernels, commands)?;
                let first_input = look * squares.len() + turn * at_once;
                let listing = Listing { list, first_cell: first_input * cells * cells };
                network.run(kernels, commands, tensors, side, &wanted, listing)?;
                // A long submission can make a driver think that the device has hung.
                commands.submit()?;
            }
        }
        Ok(())
    }

    fn look_at(&self, pass: Pass, inspections: &[Inspection], floor: f32) -> Result<Vec<Looks>> {
        let size = Size::square(self.side_for(pass.stage, 1));
        let wanted = Wanted { size, floor: floor.next_up() };
        let mut squares = Vec::new();
        // Each square's inspection, and its place there.
        let mut places = Vec::new();
        for (number, Inspection { image, crops }) in inspections.iter().enumerate() {
            squares.extend(crops.iter().map(|&rect| Square { image, rect, wanted }));
            places.extend((0..crops.len()).map(|crop| (number, crop)));
        }
        let mut looks = vec![Looks::default(); inspections.len()];
        for Cell { is_second_look, square, verdict, .. } in self.evaluate(pass, &squares)? {
            let (number, crop) = places[square];
            let Looks { first, second } = &mut looks[number];
            let passed = if is_second_look { second } else { first };
            passed.push(Passed { crop, verdict });
        }
        Ok(looks)
    }

    fn side_for(&self, stage: Stage, cells: usize) -> usize {
        let network = self.gpu.model.network(stage);
        network.input_side + network.stride() * (cells - 1)
    }
}

impl Batch for Loaded<'_> {
    fn scan_all(&self, scans: &[Scan], on_hits: OnHits) -> Result<()> {
        let pnet = self.gpu.model.network(Stage::Propose);
        let side = self.side_for(Stage::Propose, TILE_CELLS);
        let pixels = |cell: usize| cell * pnet.stride()..cell * pnet.stride() + side;
        let mut tiles = Vec::new();
        // Each tile's scan, and its first column and row there.
        let mut places = Vec::new();
        for (number, &Scan { image, level, floor }) in scans.iter().enumerate() {
            let cells = pnet.output_size(level.size);
            for top in (0..cells.height).step_by(TILE_CELLS) {
                for left in (0..cells.width).step_by(TILE_CELLS) {
                    let width = side.min(level.size.width - pixels(left).start);
                    let height = side.min(level.size.height - pixels(top).start);
                    let wanted = Wanted { size: Size { width, height }, floor };
                    tiles.push(Square {
                        image,
                        rect: level.part(pixels(left), pixels(top)),
                        wanted,
                    });
                    places.push((number, left, top));
                }
            }
        }
        let mut hits = vec![Vec::new(); scans.len()];
        let pass = Pass { stage: Stage::Propose, cells: TILE_CELLS, second_look: None };
        for cell in self.evaluate(pass, &tiles)? {
            let (number, left, top) = places[cell.square];
            hits[number].push(Hit {
                column: left + cell.column,
                row: top + cell.row,
                verdict: cell.verdict,
            });
        }
        hits.into_iter().enumerate().try_for_each(|(number, hits)| on_hits(number, hits))
    }

    fn inspect_all(
        &self,
        stage: Stage,
        inspections: &[Inspection],
        floor: f32,
    ) -> Result<Vec<Vec<Passed>>> {
        let looks =
            self.look_at(Pass { stage, cells: 1, second_look: None }, inspections, floor)?;
        Ok(looks.into_iter().map(|own| own.first).collect())
    }

    fn inspect_twice(&self, inspections: &[Inspection], again: SecondLook) -> Result<Vec<Looks>> {
        let pass = Pass { stage: Stage::Output, cells: 1, second_look: Some(again.framing) };
        self.look_at(pass, inspections, f32::MIN)
    }
}
