//! Letters in words, the same for every channel.

use rickbrain_audit::{and_target, exit_in_words, printable};
use rickbrain_events::{PositionOpened, Side};
use rickbrain_muscle::{Change, DaySummary, Filled, Kind, Letter, Topic};

const SUBJECT_CHARACTERS_MAX: usize = 150;
const GAP: &str = " [...] ";

/// Its only control characters are the line breaks of its details.
pub(super) struct Notice {
    /// The same each time that these letters are sent.
    pub(super) id: Option<String>,
    pub(super) kind: Kind,
    pub(super) headline: String,
    details: String,
}

impl Notice {
    pub(super) fn new(kind: Kind, headline: &str, details: &str) -> Self {
        let details = details.trim_end().lines().map(printable).collect::<Vec<_>>().join("\n");
        Self { id: None, kind, headline: printable(headline), details }
    }

    /// A letter, and any fills that go with it.
    pub(super) fn of(first: &Letter, more: &[Letter]) -> Self {
        let id_of = |letter: &Letter| letter.about.to_string().replace(':', ".");
        let Letter { about, at, trace, .. } = first;
        let (headline, details) = words(first);
        let Some(last) = more.last() else {
            let details = format!(
                "{details}At {at}, record {about}\nMore: rickbrain trace {trace} --log LOG"
            );
            return Self { id: Some(id_of(first)), ..Self::new(first.kind(), &headline, &details) };
        };
        let all = [first].into_iter().chain(more).map(words);
        let details: String =
            all.map(|(headline, details)| format!("{headline}\n{details}")).collect();
        let id = Some(format!("{}-{}", id_of(first), last.about.seq));
        Self { id, ..Self::new(first.kind(), &format!("{} fills", 1 + more.len()), &details) }
    }

    pub(super) fn subject(&self) -> String {
        format!("[RickBrain] {}", self.headline).chars().take(SUBJECT_CHARACTERS_MAX).collect()
    }

    pub(super) fn body(&self) -> String {
        format!("{}\n\n{}", self.headline, self.details)
    }

    /// The middle gives way, since a traceback ends with its cause and a letter with its record.
    /// No way of counting characters comes to more than the bytes.
    pub(super) fn body_within(&self, bytes_max: usize) -> String {
        let body = self.body();
        if body.len() <= bytes_max {
            return body;
        }
        let half = bytes_max.saturating_sub(GAP.len()) / 2;
        let starts = || body.char_indices().map(|(at, _)| at);
        let head = starts().take_while(|&at| at <= half).last().unwrap_or(0);
        let tail = starts().find(|&at| body.len() - at <= half).unwrap_or(body.len());
        [&body[..head], GAP, &body[tail..]].concat()
    }
}

/// Its headline, and any details with an empty line after them.
fn words(letter: &Letter) -> (String, String) {
    match &letter.topic {
        Topic::Alert(alert) => (alert.to_string(), String::new()),
        Topic::Fill(
            filled @ Filled { position: PositionOpened { strategy, position, .. }, time, .. },
        ) => (fill(filled), format!("{strategy}, ticket {position}, at {time}\n\n")),
        Topic::Day(day) => (
            format!("{}: {:.2}, equity {:.2}", day.date, day.profit, day.standing.equity),
            summary(day),
        ),
    }
}

fn fill(filled: &Filled) -> String {
    let PositionOpened { symbol, side, volume: whole, entry_price, initial_stop, target, .. } =
        filled.position;
    let entry = format!("{whole} lots at {entry_price}, stop {initial_stop}{}", and_target(target));
    let words = match filled.change {
        Change::Opened if filled.position.adopted => format!("Adopted {side} {symbol}: {entry}"),
        Change::Opened if side == Side::Long => format!("Bought {symbol}, long: {entry}"),
        Change::Opened => format!("Sold {symbol}, short: {entry}"),
        Change::Grew => {
            format!("More of {side} {symbol} has filled: now {whole} lots at {entry_price}")
        }
        Change::Reduced { volume, price, profit } => {
            format!("Closed part of {side} {symbol}: {volume} lots at {price}, profit {profit:.2}")
        }
        Change::Closed { volume, price, profit, reason } => format!(
            "Closed {side} {symbol} by {}: {volume} lots at {price}, total profit {profit:.2}",
            exit_in_words(reason)
        ),
    };
    if filled.is_paper { format!("Paper: {words}") } else { words }
}

fn summary(day: &DaySummary) -> String {
    let DaySummary { date, opened, closed, refused, profit, standing } = day;
    format!(
        "The firm's day {date} has ended.\n\n\
         Closed profit    {profit:.2}\n\
         Positions        {opened} opened, {closed} closed\n\
         Signals refused  {refused}\n\
         Balance          {:.2}\n\
         Equity           {:.2}\n\
         Daily floor      {:.2} for the new day\n\
         Overall floor    {:.2}\n\
         Phase            {}; days traded {}\n\n",
        standing.balance,
        standing.equity,
        standing.daily.floor,
        standing.overall.floor,
        standing.phase,
        standing.days_traded,
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_body_loses_its_middle_and_no_character_is_split() {
        let notice = Notice::new(Kind::Warning, &format!("Start {}", "€😀é".repeat(50)), "end");
        for bytes_max in 30..60 {
            let body = notice.body_within(bytes_max);
            assert!(body.len() <= bytes_max && body.starts_with("Start") && body.ends_with("end"));
        }
        assert_eq!(notice.body_within(notice.body().len()), notice.body());
    }
}
