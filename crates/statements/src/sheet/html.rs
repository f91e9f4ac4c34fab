//! The rows of a page's tables, with the cells that a browser shows.

use html5gum::{Token, Tokenizer};

use super::{Container, Sheet, cell};
use crate::error::Fault;
use crate::limits::COLUMNS_MAX;

pub(super) fn read(text: &str) -> Result<Sheet, Fault> {
    let mut sheet = Sheet::new(Container::Html);
    let (mut cells, mut open_cell) = (Vec::new(), None::<Vec<u8>>);
    let (mut number, mut is_in_table) = (0_u32, false);
    for token in Tokenizer::new(text).flatten() {
        let (name, attributes) = match &token {
            Token::StartTag(tag) => (tag.name.as_slice(), Some(&tag.attributes)),
            Token::EndTag(tag) => (tag.name.as_slice(), None),
            Token::String(text) => {
                open_cell.iter_mut().for_each(|bytes| bytes.extend_from_slice(text));
                continue;
            }
            _ => continue,
        };
        if !matches!(name, b"td" | b"th" | b"tr" | b"table") {
            continue;
        }
        // End tags are optional, so any of these ends a cell.
        let ended = open_cell.take().filter(|_| cells.len() < COLUMNS_MAX);
        cells.extend(ended.map(|bytes| cell(&String::from_utf8_lossy(&bytes))));
        if matches!(name, b"tr" | b"table") {
            sheet.push(number, std::mem::take(&mut cells))?;
            number += u32::from(name == b"tr" && attributes.is_some());
            is_in_table = name == b"tr" || attributes.is_some();
        } else if let Some(attributes) = attributes {
            // MT5 hides a comment among a position's cells, and a cost among a deal's.
            let class = attributes.get(b"class".as_slice());
            let is_hidden = class.is_some_and(|class| class.as_slice() == b"hidden");
            open_cell = (!is_hidden).then(Vec::new);
        }
    }
    match is_in_table {
        true => Err(Fault::new("it ends in the middle of a table; save the report again")),
        false => Ok(sheet),
    }
}
