//! The claims on which platforms are compared. Totals over different claims would read as a ranking.

use super::{Column, Row, Tally};

/// Marks the claims that the columns share, and counts each column's verdicts on them.
pub fn compare(columns: &mut [Column], claims: &mut [Row]) {
    let newest = |place: usize, row| Row::newest(row, place, &columns[place]);
    let is_shared = |places: &[usize], row| places.iter().all(|&at| newest(at, row).is_some());
    let count = |places: &[usize]| claims.iter().filter(|row| is_shared(places, row)).count();

    // A column that has little in common with the rest would leave next to nothing to compare.
    let mut places = Vec::from_iter((0..columns.len()).filter(|&at| columns[at].version.is_some()));
    while places.len() > 2 {
        let without = |&odd: &usize| Vec::from_iter(places.iter().copied().filter(|&at| at != odd));
        match places.iter().map(without).max_by_key(|rest| count(rest)) {
            Some(rest) if count(&rest) > 2 * count(&places) => places = rest,
            _ => break,
        }
    }

    let shared = Vec::from_iter(claims.iter().map(|row| is_shared(&places, row)));
    for (row, is_shared) in claims.iter_mut().zip(shared) {
        row.shared = is_shared && !places.is_empty();
    }
    for place in places {
        let rows = claims.iter().filter(|row| row.shared);
        let tally = Tally::of(rows.filter_map(|row| row.newest(place, &columns[place])));
        columns[place].shared_tally = Some(tally);
    }
}
