//! A remedy, cut down to the parts that hold on one release in one mode.

use serde::Serialize;

use super::parts::{ColumnView, Point};
use crate::matrix::Cell;
use crate::matrix::history::{CellVerdict, ReleaseVerdict};
use crate::matrix::launch::ModeFlags;
use crate::matrix::marks::Mark;
use crate::probe::Mode;
use crate::probe::remedy::{Part, parse};
use crate::receipt::Choice;

/// What a visitor is told to do about a broken claim.
#[derive(Serialize)]
pub struct Remedy<'a> {
    /// The words that rest on no probe.
    note: String,
    /// The parts that hold on this release, in the mode and under the flags of the broken claim.
    ways: Vec<Way<'a>>,
    /// Some part is known not to hold on this release.
    has_failed: bool,
    /// A command that measures the parts of which nothing is known.
    to_measure: Option<String>,
}

#[derive(Serialize)]
struct Way<'a> {
    text: String,
    proofs: Vec<Proof<'a>>,
    mode: Mode,
    flags: &'a ModeFlags,
    caveats: Vec<Caveat<'a>>,
}

#[derive(Serialize)]
struct Proof<'a> {
    probe: &'a str,
    point: Point<'a>,
}

/// A condition of a setup, or a way round it.
#[derive(Serialize)]
pub struct Caveat<'a> {
    text: String,
    /// The probe that shows it, if that was measured on this release.
    proof: Option<Proof<'a>>,
}

impl<'a> Remedy<'a> {
    pub fn of(
        column: &ColumnView<'a>,
        cell: &Cell<'a>,
        broken: &'a ReleaseVerdict,
    ) -> Option<Self> {
        if broken.status != CellVerdict::Broken {
            return None;
        }
        let definition = &broken.best.result.definition;
        // Advice is mended after receipts are written, so today's words are used wherever the test is the same.
        let today = cell.known.filter(|_| !broken.marks.has(Mark::Redefined));
        let claim = today.map_or(&definition.claim, |test| &test.claim);
        let (note, parts) = parse(claim.remedy.as_deref().unwrap_or_default(), |word| {
            column.is_probe(word)
        });

        let (mut ways, mut has_failed, mut patterns) = (Vec::new(), false, Vec::new());
        for Part { text, probes } in parts {
            // A part may name one probe for each mode.
            let is_in_other_mode = |id: &&str| {
                column.cell_in(id, definition.mode).is_none()
                    && column.cell_of(id, definition.mode).is_some()
            };
            let probes = Vec::from_iter(probes.into_iter().filter(|id| !is_in_other_mode(id)));
            let measured = Vec::from_iter(probes.iter().filter_map(|&probe| {
                let cell = column.cell_in(probe, definition.mode)?;
                Some((
                    probe,
                    cell,
                    cell.on(broken.version)
                        .filter(|release| release.marks.is_sound())?,
                ))
            }));
            let releases = || measured.iter().map(|(_, _, release)| *release);
            let flags = |release: &'a ReleaseVerdict| &release.best.result.definition.flags;
            if releases().any(|release| {
                [CellVerdict::Broken, CellVerdict::Unsupported].contains(&release.status)
            }) {
                has_failed = true;
            } else if measured.len() < probes.len() {
                patterns.extend(probes.into_iter().map(String::from));
            } else if let Some(first) = releases().next()
                && releases().all(|release| {
                    release.status == CellVerdict::Held
                        && definition.flags.lead_to(flags(release), &text)
                })
            {
                let proof = |&(probe, cell, release): &(_, &Cell, _)| Proof {
                    probe,
                    point: Point::of(cell, release),
                };
                ways.push(Way {
                    text,
                    proofs: measured.iter().map(proof).collect(),
                    mode: definition.mode,
                    flags: flags(first),
                    caveats: measured
                        .iter()
                        .flat_map(|&(_, cell, release)| Caveat::all(column, cell, release))
                        .collect(),
                });
            }
        }
        let is_wanted = ways.is_empty() && !patterns.is_empty();
        let choice = Choice {
            patterns,
            mode: None,
        };
        Some(Self {
            note,
            ways,
            has_failed,
            to_measure: is_wanted.then(|| broken.best.stored.receipt.command_for(&choice)),
        })
    }
}

impl<'a> Caveat<'a> {
    /// A probe's caveats, less those that name a probe which holds on this release.
    pub fn all(
        column: &ColumnView<'a>,
        cell: &Cell<'a>,
        release: &ReleaseVerdict,
    ) -> impl Iterator<Item = Self> {
        let caveats = cell.known.into_iter().flat_map(|test| &test.caveats);
        caveats.filter_map(move |caveat| {
            let (note, parts) = parse(caveat, |word| column.is_probe(word));
            let Some(Part { text, probes }) = parts.into_iter().next() else {
                return Some(Self {
                    text: note,
                    proof: None,
                });
            };
            let own = column.cell_of(probes[0], release.best.result.definition.mode);
            let point = own.and_then(|own| Some(Point::of(own, own.on(release.version)?)));
            let is_closed = point
                .as_ref()
                .is_some_and(|point| point.verdict == CellVerdict::Held);
            (!is_closed).then(|| Self {
                text: format!("{note} {text}.").trim().into(),
                proof: point.map(|point| Proof {
                    probe: probes[0],
                    point,
                }),
            })
        })
    }
}
