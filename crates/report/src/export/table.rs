//! Rows gathered in columns, until they are written.

use rickbrain_events::Timestamp;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Time,
    Integer,
    /// A price, volume or amount, in hundred-millionths.
    Exact,
    ExactIfKnown,

    Flag,
    Text,
    /// Text that is JSON already.
    Json,
}

pub(crate) enum Cell {
    Time(Timestamp),
    Integer(u64),
    Exact(i64),
    ExactIfKnown(Option<i64>),
    Flag(bool),
    Text(String),
    Json(String),
}

pub(crate) struct Column {
    pub(crate) name: &'static str,
    pub(crate) kind: Kind,
    /// A column fills one of these two, by its kind.
    pub(crate) numbers: Vec<i64>,
    pub(crate) texts: Vec<String>,
}

impl Column {
    /// No amount is this, since amounts saturate short of it.
    pub(crate) const UNKNOWN: i64 = i64::MIN;
}

/// Its first row gives it its columns.
#[derive(Default)]
pub(crate) struct Table {
    pub(crate) columns: Vec<Column>,
    pub(crate) rows: usize,
}

impl Table {
    pub(crate) fn push(&mut self, row: impl IntoIterator<Item = (&'static str, Cell)>) {
        for (index, (name, cell)) in row.into_iter().enumerate() {
            let (kind, number, text) = match cell {
                Cell::Time(time) => (Kind::Time, Some(time.millis()), None),
                Cell::Integer(value) => (Kind::Integer, Some(value.cast_signed()), None),
                Cell::Exact(raw) => (Kind::Exact, Some(raw), None),
                Cell::ExactIfKnown(raw) => {
                    (Kind::ExactIfKnown, Some(raw.unwrap_or(Column::UNKNOWN)), None)
                }
                Cell::Flag(flag) => (Kind::Flag, Some(flag.into()), None),
                Cell::Text(text) => (Kind::Text, None, Some(text)),
                Cell::Json(text) => (Kind::Json, None, Some(text)),
            };
            if self.rows == 0 {
                self.columns.push(Column { name, kind, numbers: Vec::new(), texts: Vec::new() });
            }
            self.columns[index].numbers.extend(number);
            self.columns[index].texts.extend(text);
        }
        self.rows += 1;
    }
}
