//! The first sheet of an XLSX file. MT5 writes its XML in UTF-16.

use std::io::Cursor;

use quick_xml::Reader;
use quick_xml::escape::unescape;
use quick_xml::events::{BytesStart, Event};
use zip::ZipArchive;

use super::{Container, Sheet, cell, text_of, too_large};
use crate::error::Fault;
use crate::limits::{BYTES_MAX, CELLS_MAX, COLUMNS_MAX};

const STRINGS: &str = "xl/sharedStrings.xml";

type Archive<'a> = ZipArchive<Cursor<&'a [u8]>>;

pub(super) fn read(bytes: &[u8]) -> Result<Sheet, Fault> {
    let mut archive = ZipArchive::new(Cursor::new(bytes)).map_err(damaged)?;
    let sheets = archive.file_names().filter(|name| name.starts_with("xl/worksheets/sheet"));
    let first = sheets.min_by_key(|name| (name.len(), *name)).map(str::to_owned);
    let first = first.ok_or_else(|| {
        Fault::new("it is a zip, but no XLSX workbook; unpack it, or save it as XLSX")
    })?;
    let strings = match archive.index_for_name(STRINGS) {
        Some(_) => strings(&part(&mut archive, STRINGS)?)?,
        None => Vec::new(),
    };
    rows(&part(&mut archive, &first)?, &strings)
}

fn part(archive: &mut Archive, name: &str) -> Result<String, Fault> {
    let part = archive.by_name(name).map_err(damaged)?;
    if part.size() > BYTES_MAX { Err(too_large()) } else { text_of(part) }
}

fn strings(xml: &str) -> Result<Vec<String>, Fault> {
    let (mut reader, mut strings) = (Reader::from_str(xml), Vec::new());
    while let Some((tag, has_content)) = next_tag(&mut reader)? {
        if tag.local_name().as_ref() == "si" {
            strings.push(if has_content { content(&mut reader, &tag)? } else { String::new() });
        }
        if strings.len() > CELLS_MAX {
            return Err(too_large());
        }
    }
    Ok(strings)
}

fn rows(xml: &str, strings: &[String]) -> Result<Sheet, Fault> {
    let (mut reader, mut sheet) = (Reader::from_str(xml), Sheet::new(Container::Workbook));
    let (mut number, mut cells) = (0_u32, Vec::new());
    while let Some((tag, has_content)) = next_tag(&mut reader)? {
        match tag.local_name().as_ref() {
            "row" => {
                sheet.push(number, std::mem::take(&mut cells))?;
                number = attribute(&tag, "r").parse().unwrap_or(number.saturating_add(1));
            }
            "c" => {
                let column = column_of(&attribute(&tag, "r")).unwrap_or(cells.len());
                let mut text =
                    if has_content { content(&mut reader, &tag)? } else { String::new() };
                if attribute(&tag, "t") == "s" && !text.is_empty() {
                    let shared = text.parse().ok().and_then(|index: usize| strings.get(index));
                    text.clone_from(shared.ok_or_else(|| damaged("a cell's text is missing"))?);
                }
                if (cells.len()..COLUMNS_MAX).contains(&column) {
                    cells.resize(column, String::new());
                    cells.push(text);
                }
            }
            _ => {}
        }
    }
    sheet.push(number, cells)?;
    Ok(sheet)
}

/// The next that starts, and whether it has content.
fn next_tag<'a>(reader: &mut Reader<&'a [u8]>) -> Result<Option<(BytesStart<'a>, bool)>, Fault> {
    loop {
        match reader.read_event().map_err(damaged)? {
            Event::Start(tag) => return Ok(Some((tag, true))),
            Event::Empty(tag) => return Ok(Some((tag, false))),
            Event::Eof => return Ok(None),
            _ => {}
        }
    }
}

/// The values and runs of text inside a cell or a shared string. A formula is left out.
fn content(reader: &mut Reader<&[u8]>, outer: &BytesStart) -> Result<String, Fault> {
    let mut text = String::new();
    loop {
        match reader.read_event().map_err(damaged)? {
            Event::Start(tag) if matches!(tag.local_name().as_ref(), "v" | "t") => {
                let raw = reader.read_text(tag.name()).map_err(damaged)?;
                text += &unescape(&raw).unwrap_or(raw.as_ref().into());
            }
            Event::End(tag) if tag.name() == outer.name() => return Ok(cell(&text)),
            Event::Eof => return Err(damaged("it ends inside a cell")),
            _ => {}
        }
    }
}

fn attribute(tag: &BytesStart, name: &str) -> String {
    tag.try_get_attribute(name).ok().flatten().map(|one| one.value.into_owned()).unwrap_or_default()
}

/// `C7` is in column 2.
fn column_of(reference: &str) -> Option<usize> {
    let letters = reference.bytes().take_while(u8::is_ascii_uppercase).take(3);
    letters.fold(0, |column, letter| column * 26 + usize::from(letter - b'A') + 1).checked_sub(1)
}

fn damaged(cause: impl std::fmt::Display) -> Fault {
    Fault::new(format_args!("the workbook is damaged ({cause}); save the report again"))
}
