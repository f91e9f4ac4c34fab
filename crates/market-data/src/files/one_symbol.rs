//! The files of a folder or zip must have rows of one symbol. Nobody picked them one by one.

use std::path::{Path, PathBuf};

use rickbrain_config::{Listing, pair_named};
use rickbrain_events::{Factor, Span, Symbol};

use crate::Row;
use crate::files::error::{FileError, quoted};
use crate::files::layout::SYMBOL;
use crate::files::market_file::MarketFile;
use crate::files::sequence::{Part, Placed};
use crate::spill::{Packed, SpillError};

const ADVICE: &str = "take one symbol at a time";
/// No market doubles or halves between two files that are this near in time.
const LEAP: (Factor, Span) = (Factor::new(2, 0), Span::days(31));

/// A folder or zip, and how many tables it has.
pub(crate) type Group<'a> = (&'a PathBuf, usize);

/// `parts` has each file's rows, sorted.
pub(crate) fn check<T: Packed>(
    mut files: &[MarketFile],
    mut parts: &[Part<T>],
    as_row: fn(T) -> Row,
    groups: &[Group],
) -> Result<(), FileError> {
    for &(root, size) in groups {
        let group = files.split_off(..size).unwrap_or_default();
        if let Some(first) =
            group.first().filter(|_| group.iter().all(|file| file.tally.is_empty()))
        {
            return Err(first.no_rows());
        }
        require_alike(group, |file| {
            let symbol = file.symbol.as_deref().or_else(|| partition_symbol(file.table.path));
            symbol.map(str::to_owned)
        })?;
        require_alike(group, |file| named_symbol(file.table.path.strip_prefix(root).ok()?))?;
        let rows = parts.split_off(..size).unwrap_or_default();
        let mut ends = Vec::new();
        for (file, rows) in group.iter().zip(rows) {
            let first = first_priced(rows.rows(), as_row)?;
            let last = first_priced(rows.clone().into_rows_backward(), as_row)?;
            ends.extend(first.zip(last).map(|(first, last)| (file.table.path, first, last)));
        }
        require_no_leap(ends)?;
    }
    Ok(())
}

fn first_priced<T>(
    rows: impl Iterator<Item = Result<Placed<T>, SpillError>>,
    as_row: fn(T) -> Row,
) -> Result<Option<Row>, SpillError> {
    let mut rows = rows.map(|row| Ok(as_row(row?.value)));
    rows.find(|row| row.as_ref().map_or(true, |row| row.close().is_positive())).transpose()
}

fn require_alike(
    group: &[MarketFile],
    symbol_of: impl Fn(&MarketFile) -> Option<String>,
) -> Result<(), FileError> {
    let mut named = group.iter().filter_map(|file| Some((symbol_of(file)?, file.table.path)));
    if let Some((first, first_path)) = named.next()
        && let Some((other, path)) = named.find(|(other, _)| !other.eq_ignore_ascii_case(&first))
    {
        let (other, first, first_path) = (quoted(&other), quoted(&first), first_path.display());
        let cause = format!("it is of {other}, but {first_path} is of {first}; {ADVICE}");
        return Err(FileError::new(path, cause));
    }
    Ok(())
}

/// Partitioned Parquet moves a column into the folder's name, as in `symbol=EURUSD`.
fn partition_symbol(path: &Path) -> Option<&str> {
    let mut pairs = path.iter().rev().filter_map(|name| name.to_str()?.split_once('='));
    pairs.find(|(key, _)| SYMBOL.contains(&key.to_lowercase().as_str())).map(|(_, symbol)| symbol)
}

/// The first known symbol in the file's name, or else in a folder's above it.
fn named_symbol(path: &Path) -> Option<String> {
    let names = path.iter().rev().filter_map(|name| name.to_str());
    let words = names.flat_map(|name| name.split(|letter: char| !letter.is_ascii_alphanumeric()));
    // A short word in small letters, such as `meta`, is seldom a ticker.
    let is_ticker =
        |word: &&str| word.len() > 4 || (word.len() > 2 && !word.contains(char::is_lowercase));
    let known = |word: &str| {
        let word = word.to_ascii_uppercase().replace("USDT", "USD");
        let symbol: Symbol = word.parse().ok()?;
        let pair = || pair_named(symbol).filter(|_| word.len() == 6).map(|_| symbol);
        Listing::resembling(symbol).map(|listing| listing.symbol).or_else(pair)
    };
    // MT4 puts the bars' minutes after the symbol.
    let bare = |word: &str| known(word.trim_end_matches(|letter: char| letter.is_ascii_digit()));
    let mut tickers = words.filter(is_ticker);
    tickers.find_map(|word| known(word).or_else(|| bare(word))).map(|symbol| symbol.to_string())
}

/// For names that say nothing. Between names that differ only in digits, a leap is a share's split.
fn require_no_leap(mut ends: Vec<(&Path, Row, Row)>) -> Result<(), FileError> {
    let letters =
        |path: &Path| path.to_string_lossy().replace(|one: char| !one.is_alphabetic(), "");
    ends.sort_by_key(|(_, first, _)| first.time());
    for (&(earlier, _, last), &(later, first, _)) in ends.iter().zip(ends.iter().skip(1)) {
        let (from, to) = (last.close(), first.open());
        let is_leap = from.max(to).ratio(from.min(to)) >= LEAP.0;
        let is_near = (Span::ZERO..=LEAP.1).contains(&(first.time() - last.time()));
        if is_leap && is_near && letters(earlier) != letters(later) {
            let cause = format!(
                "it starts at {to}, but {} ends at {from}; {ADVICE} or, if that is a split, name \
                 the files one by one",
                earlier.display()
            );
            return Err(FileError::new(later, cause));
        }
    }
    Ok(())
}
