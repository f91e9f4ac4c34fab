//! Names the columns of a market file that has no header.
//!
//! One row's width gives a first guess. Where two layouts are as wide, many rows decide.

use crate::files::cells::is_missing;
use crate::files::date::NumericDate;
use crate::files::error::{Fault, FileError};
use crate::files::header::Header;
use crate::files::number::DecimalMark;
use crate::files::stamp::StampReader;
use crate::files::table::Table;

const ONE: i64 = 100_000_000;

/// By how many cells there are.
pub(crate) fn guess(cells: &[String]) -> Option<Vec<String>> {
    let mut stamps = StampReader::new(None);
    let [first, second, ..] = cells else { return None };
    // A date that is wrong or in doubt still marks a row; reading it will say what is the matter.
    if stamps.read(first).is_err() && NumericDate::find(first).is_none() {
        return None;
    }
    let (times, values): (&[&str], _) = if second.contains(':') {
        (&["date", "time"], &cells[2..])
    } else {
        (&["time"], &cells[1..])
    };
    let names: &[&str] = match values {
        // HistData's ticks have the third.
        [bid, ask] | [bid, ask, _] if numbers([bid, ask]).is_some() => {
            &["bid", "ask", ""][..values.len()]
        }
        // MT4 and HistData have five; MT5's charts add real volume, and its scripts the spread.
        _ if (4..=7).contains(&values.len()) => {
            &["open", "high", "low", "close", "volume", "", "spread"][..values.len()]
        }
        // Binance's klines, whose last column means nothing and may be empty.
        _ if (10..=11).contains(&values.len()) => {
            &["open", "high", "low", "close", "volume", "", "", "", "", "", ""][..values.len()]
        }
        _ => return None,
    };
    Some(times.iter().chain(names).map(|&name| name.to_owned()).collect())
}

/// Holds the guess against the `sample` of rows, and corrects it or refuses the file.
pub(crate) fn confirm(table: &mut Table, sample: &[Vec<String>]) -> Result<(), FileError> {
    if let Some(bid) = table.header.find(&["bid"]) {
        let pairs = sample.iter().filter_map(|row| numbers([row.get(bid)?, row.get(bid + 1)?]));
        return check_quotes(pairs).map_err(|fault| table.refuse_header(&fault));
    }
    let (Some(_), Some(high)) = (table.header.find(&["spread"]), table.header.find(&["high"]))
    else {
        return Ok(());
    };
    if has_terminal_dates(sample) {
        return Ok(());
    }
    let rows = sample.iter().filter_map(|row| match row.get(high..)? {
        [high, low, _, fifth, sixth, _] if !is_missing(high) => numbers([high, low, fifth, sixth]),
        _ => None,
    });
    if has_vwap(&rows.collect::<Vec<_>>()).map_err(|fault| table.refuse_header(&fault))? {
        let known = table.header.titles.iter().take(high + 3).map(String::as_str);
        let titles = known.chain(["vwap", "volume", "count"]).map(str::to_owned);
        table.header = Header::new(titles.collect());
    }
    Ok(())
}

/// `2025.03.13`, as MetaTrader writes it.
pub(crate) fn has_terminal_dates(sample: &[Vec<String>]) -> bool {
    let date = sample.iter().find_map(|row| NumericDate::find(row.first()?));
    date.is_some_and(|date| date.mark == '.' && !date.has_year_last())
}

/// Tells bids and asks from prices and amounts, a few of which are close by chance.
fn check_quotes(pairs: impl Iterator<Item = [i64; 2]>) -> Result<(), Fault> {
    let (mut rows, mut close, mut crossed) = (0, 0, 0);
    for [bid, ask] in pairs.filter(|&[bid, ask]| bid > 0 && ask > 0) {
        rows += 1;
        close += usize::from((ask - bid).abs() <= bid / 20);
        crossed += usize::from(ask < bid);
    }
    let cause = if rows == 0 || !is_nearly_all(close, rows) {
        "these rows look like trades (time, price, amount), which have no bid and ask; give bars \
         or quotes, or add the header time,bid,ask if that is what they are"
    } else if crossed * 2 > rows {
        "the first price is mostly above the second; add a header, such as time,ask,bid"
    } else {
        return Ok(());
    };
    Err(Fault::new(cause))
}

/// After the close, Kraken has an average price within the bar and then the volume. MT5 has two
/// whole volumes. Takes each row's high, low and those two.
fn has_vwap(rows: &[[i64; 4]]) -> Result<bool, Fault> {
    let traded = || rows.iter().filter(|&&[.., fifth, sixth]| fifth != 0 || sixth != 0);
    // The average is rounded in its own way, so it may lie just outside.
    let is_within = |&&[high, low, fifth, _]: &&[i64; 4]| {
        (low - low / 1_000..=high.saturating_add(high / 1_000)).contains(&fifth)
    };
    let count = traded().count();
    let is_average = count > 0 && is_nearly_all(traded().filter(is_within).count(), count);
    let whole = traded().filter(|&&[.., fifth, sixth]| fifth % ONE == 0 && sixth % ONE == 0);
    if is_average != is_nearly_all(whole.count(), count) {
        return Ok(is_average);
    }
    Err(Fault::new(
        "the three cells after the close may be volumes and a spread (MT5), an average price, a \
         volume and a count (Kraken), or something else; add a header that names the columns",
    ))
}

fn is_nearly_all(count: usize, total: usize) -> bool {
    count * 10 >= total * 9
}

/// With whichever decimal mark suits them all.
fn numbers<const N: usize>(cells: [&String; N]) -> Option<[i64; N]> {
    [DecimalMark::Point, DecimalMark::Comma].iter().find_map(|mark| {
        let values: Option<Vec<i64>> = cells.iter().map(|cell| mark.read(cell).ok()).collect();
        values?.try_into().ok()
    })
}
