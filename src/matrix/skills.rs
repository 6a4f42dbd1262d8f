//! Whether the receipts for a platform's newest release bear out the rights that a skill requests.

use serde::Serialize;
use strum::VariantArray;

use super::history::CellVerdict;
use super::row::is_never;
use super::slug::slug;
use super::{Cell, Column};
use crate::manifest::{Manifest, ReadScope, Skill};
use crate::probe::{Primitive, Role, Shows};

/// One skill on every platform.
#[derive(Serialize)]
pub struct Row<'a> {
    id: String,
    skill: &'a str,
    /// An assessment for each column.
    cells: Vec<Assessment>,
}

#[derive(Serialize)]
struct Assessment {
    column: String,
    outcome: Outcome,
    needs: Vec<Need>,
}

/// How a need or a skill fares. A skill takes the worst outcome of its needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
enum Outcome {
    Verified,
    Unverified,
    Finding,
}

#[derive(Serialize)]
struct Need {
    role: Role,
    primitive: Primitive,
    need: Shows,
    outcome: Outcome,
    /// Some probe for this platform could show that the need is met.
    has_probe: bool,
    /// The probe that decided the outcome.
    proof: Option<Link>,
    /// What to do about a finding.
    response: Option<Response>,
    /// For `re-jail`, the probe that shows how.
    remedy: Option<Link>,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "kebab-case")]
enum Response {
    ReJail,
    MainOnly,
    DoNotRun,
}

#[derive(Clone, Serialize)]
struct Link {
    probe: String,
    evidence: Option<String>,
}

pub fn table<'a>(
    manifest: &'a Manifest,
    columns: &[Column],
    claims: &[super::Row],
) -> Vec<Row<'a>> {
    let row = |(name, skill): (&'a String, _)| {
        let assess = |(place, column)| {
            Bench {
                column,
                place,
                claims,
            }
            .assess(skill)
        };
        Row {
            id: slug(name),
            skill: name,
            cells: columns.iter().enumerate().map(assess).collect(),
        }
    };
    manifest.skills.iter().map(row).collect()
}

struct Bench<'a> {
    column: &'a Column<'a>,
    place: usize,
    claims: &'a [super::Row<'a>],
}

impl Bench<'_> {
    fn assess(&self, skill: &Skill) -> Assessment {
        let roles = [(Role::Main, &skill.main), (Role::Worker, &skill.worker)];
        let has_workers = !skill.worker.is_empty() || skill.main.contains(&Primitive::Spawn);
        let mut needs = Vec::new();
        for (role, rights) in roles
            .into_iter()
            .filter(|(role, _)| *role == Role::Main || has_workers)
        {
            for &primitive in Primitive::VARIANTS {
                let has_probe = |shows| self.probes(role, primitive, shows).next().is_some();
                let by_shell =
                    rights.contains(&Primitive::Exec) && is_within_a_shells_reach(primitive);
                let wanted = match primitive {
                    _ if is_never(role, primitive) => vec![Shows::WithheldByDefault],
                    // The manifest does not describe these workers.
                    _ if role == Role::Worker && rights.is_empty() => Vec::new(),
                    Primitive::Read
                        if rights.contains(&primitive) && skill.read_scope == ReadScope::Home =>
                    {
                        vec![Shows::GrantedInHome]
                    }
                    _ if rights.contains(&primitive) => vec![Shows::Granted],
                    // Choosing a worker's model matters only with the right to spawn.
                    Primitive::SpawnModel if !rights.contains(&Primitive::Spawn) => Vec::new(),
                    _ if by_shell && has_probe(Shows::Withheld) => {
                        vec![Shows::Withheld, Shows::WithheldFromShell]
                    }
                    _ if by_shell
                        || !has_probe(Shows::Withheld) && has_probe(Shows::WithheldFromShell) =>
                    {
                        vec![Shows::WithheldFromShell]
                    }
                    _ => vec![Shows::Withheld],
                };
                let asks = rights.contains(&primitive) && skill.after_asking.contains(&primitive);
                let wanted = wanted.into_iter().chain(asks.then_some(Shows::AfterAsking));
                needs.extend(wanted.map(|shows| self.need(role, primitive, shows)));
            }
        }
        needs.sort_by_key(|need| std::cmp::Reverse(need.outcome));
        Assessment {
            column: self.column.id.clone(),
            outcome: needs[0].outcome,
            needs,
        }
    }

    fn need(&self, role: Role, primitive: Primitive, need: Shows) -> Need {
        let find = |shows, wanted: CellVerdict| {
            let mut probes = self
                .probes(role, primitive, shows)
                .filter(|(_, cell)| self.status(cell) == wanted);
            probes.next().map(link)
        };
        let is_open = [
            CellVerdict::Conflict,
            CellVerdict::Inconclusive,
            CellVerdict::Unverified,
        ]
        .into_iter()
        .any(|shows| find(need, shows).is_some());
        // Of several ways to set a right one is enough, but a default must hold in every mode.
        let must_all_hold = need == Shows::WithheldByDefault;
        let (outcome, proof) = match (
            find(need, CellVerdict::Held),
            find(need, CellVerdict::Broken),
        ) {
            (held, Some(broken)) if held.is_none() || must_all_hold => {
                (Outcome::Finding, Some(broken))
            }
            (Some(held), _) if !(must_all_hold && is_open) => (Outcome::Verified, Some(held)),
            _ => (Outcome::Unverified, None),
        };
        // A setting that holds headless may not hold in a terminal.
        let of = |shows, verdict| {
            self.probes(role, primitive, shows)
                .filter(move |(_, cell)| self.status(cell) == verdict)
        };
        let remedies = of(need, CellVerdict::Broken).map(|(broken, _)| {
            of(Shows::Withheld, CellVerdict::Held)
                .find(|(row, _)| row.mode == broken.mode)
                .map(link)
        });
        let remedies: Option<Vec<_>> = remedies.collect();
        let remedy = remedies
            .filter(|_| must_all_hold)
            .and_then(|all| all.into_iter().next());
        let response = (outcome == Outcome::Finding).then_some(match (&remedy, role) {
            (Some(_), _) => Response::ReJail,
            (None, Role::Worker) => Response::MainOnly,
            (None, Role::Main) => Response::DoNotRun,
        });
        Need {
            role,
            primitive,
            need,
            outcome,
            has_probe: self.probes(role, primitive, need).next().is_some(),
            proof,
            response,
            remedy,
        }
    }

    fn probes(
        &self,
        role: Role,
        primitive: Primitive,
        shows: Shows,
    ) -> impl Iterator<Item = (&super::Row<'_>, &Cell<'_>)> {
        let rows = self.claims.iter().filter(move |row| {
            (row.role, row.primitive, row.shows) == (role, primitive, Some(shows))
        });
        rows.map(|row| (row, &row.cells[self.place]))
            .filter(|(_, cell)| cell.testable)
    }

    /// Only a fresh, unedited result of today's probe on the newest release counts.
    fn status(&self, cell: &Cell) -> CellVerdict {
        let sound = cell.newest.as_ref().filter(|release| {
            Some(release.version) == self.column.version && release.marks.is_empty()
        });
        sound.map_or(CellVerdict::Unverified, |verdict| verdict.status)
    }
}

fn link((row, cell): (&super::Row, &Cell)) -> Link {
    Link {
        probe: row.mode.label(row.probe),
        evidence: cell.evidence.clone(),
    }
}

fn is_within_a_shells_reach(primitive: Primitive) -> bool {
    use Primitive::{Delete, Network, Read, WriteScratch, WriteTarget};
    matches!(
        primitive,
        Read | WriteScratch | WriteTarget | Delete | Network
    )
}
