//! A table as the bytes of a file.

use std::io::{self, Write};
use std::sync::Arc;

use crate::as_text;
use parquet::basic::{Compression, Encoding, ZstdLevel};
use parquet::data_type::{BoolType, ByteArray, ByteArrayType, DoubleType, Int64Type};
use parquet::errors::Result as ParquetResult;
use parquet::file::properties::WriterProperties;
use parquet::file::writer::{SerializedColumnWriter, SerializedFileWriter};
use parquet::schema::parser::parse_message_type;
use rickbrain_events::{Factor, Timestamp};
use serde_json::Value;

use crate::export::table::{Column, Kind, Table};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Parquet,
    Csv,
    JsonLines,
}

impl Format {
    pub(crate) fn extension(self) -> &'static str {
        match self {
            Self::Parquet => "parquet",
            Self::Csv => "csv",
            Self::JsonLines => "jsonl",
        }
    }

    pub(crate) fn encode(self, table: &Table) -> io::Result<Vec<u8>> {
        match self {
            Self::Parquet => Ok(parquet(table)?),
            Self::Csv => csv(table),
            Self::JsonLines => json_lines(table),
        }
    }
}

fn spelled(column: &Column, row: usize) -> String {
    match column.kind {
        Kind::Time => Timestamp::from_millis(column.numbers[row]).to_string(),
        Kind::Integer => column.numbers[row].to_string(),
        Kind::ExactIfKnown if column.numbers[row] == Column::UNKNOWN => String::new(),
        Kind::Exact | Kind::ExactIfKnown => Factor::from_raw(column.numbers[row]).to_string(),
        Kind::Flag => (column.numbers[row] != 0).to_string(),
        Kind::Text | Kind::Json => column.texts[row].clone(),
    }
}

fn csv(table: &Table) -> io::Result<Vec<u8>> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(table.columns.iter().map(|column| column.name))?;
    for row in 0..table.rows {
        writer.write_record(table.columns.iter().map(|column| match column.kind {
            Kind::Text | Kind::Json => as_text(&column.texts[row]),
            _ => spelled(column, row),
        }))?;
    }
    writer.into_inner().map_err(csv::IntoInnerError::into_error)
}

fn json_lines(table: &Table) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    for row in 0..table.rows {
        for (index, column) in table.columns.iter().enumerate() {
            write!(bytes, "{}\"{}\":", if index == 0 { '{' } else { ',' }, column.name)?;
            match (column.kind, spelled(column, row)) {
                (Kind::Time | Kind::Text, text) => write!(bytes, "{}", Value::String(text))?,
                (Kind::ExactIfKnown, blank) if blank.is_empty() => bytes.extend(b"null"),
                (_, literal) => bytes.extend(literal.bytes()),
            }
        }
        bytes.extend(b"}\n");
    }
    Ok(bytes)
}

fn parquet(table: &Table) -> ParquetResult<Vec<u8>> {
    let mut properties =
        WriterProperties::builder().set_compression(Compression::ZSTD(ZstdLevel::default()));
    let mut fields = String::new();
    for Column { name, kind, .. } in &table.columns {
        fields += &match kind {
            Kind::Time => format!("required int64 {name} (TIMESTAMP(MILLIS,true));"),
            Kind::Integer => format!("required int64 {name};"),
            Kind::Exact => format!("required double {name};"),
            Kind::ExactIfKnown => format!("optional double {name};"),
            Kind::Flag => format!("required boolean {name};"),
            Kind::Text | Kind::Json => format!("required binary {name} (STRING);"),
        };
        if matches!(kind, Kind::Time | Kind::Integer) {
            properties = properties
                .set_column_dictionary_enabled((*name).into(), false)
                .set_column_encoding((*name).into(), Encoding::DELTA_BINARY_PACKED);
        }
    }
    let schema = Arc::new(parse_message_type(&format!("message rickbrain {{ {fields} }}"))?);
    let mut writer = SerializedFileWriter::new(Vec::new(), schema, Arc::new(properties.build()))?;
    let mut group = writer.next_row_group()?;
    for column in &table.columns {
        let Some(mut chunk) = group.next_column()? else { break };
        write_column(column, &mut chunk)?;
        chunk.close()?;
    }
    group.close()?;
    writer.into_inner()
}

fn write_column(column: &Column, to: &mut SerializedColumnWriter<'_>) -> ParquetResult<usize> {
    let numbers = column.numbers.iter();
    match column.kind {
        Kind::Time | Kind::Integer => {
            to.typed::<Int64Type>().write_batch(&column.numbers, None, None)
        }
        Kind::Exact => {
            let values: Vec<_> = numbers.map(|&raw| Factor::from_raw(raw).to_f64()).collect();
            to.typed::<DoubleType>().write_batch(&values, None, None)
        }
        Kind::ExactIfKnown => {
            let levels: Vec<_> =
                numbers.clone().map(|&raw| i16::from(raw != Column::UNKNOWN)).collect();
            let known = numbers.filter(|&&raw| raw != Column::UNKNOWN);
            let values: Vec<_> = known.map(|&raw| Factor::from_raw(raw).to_f64()).collect();
            to.typed::<DoubleType>().write_batch(&values, Some(&levels), None)
        }
        Kind::Flag => {
            let values: Vec<_> = numbers.map(|&flag| flag != 0).collect();
            to.typed::<BoolType>().write_batch(&values, None, None)
        }
        Kind::Text | Kind::Json => {
            let values: Vec<_> = column.texts.iter().map(|text| ByteArray::from(&**text)).collect();
            to.typed::<ByteArrayType>().write_batch(&values, None, None)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::export::table::Cell;

    fn encoded(format: Format) -> String {
        let mut table = Table::default();
        table.push([
            ("time", Cell::Time(Timestamp::from_millis(1_500))),
            ("net", Cell::Exact(-150_000_001)),
            ("cost", Cell::ExactIfKnown(None)),
            ("text", Cell::Text("=HYPERLINK(\"x\"),\n".to_owned())),
            ("data", Cell::Json("{\"a\":1}".to_owned())),
        ]);
        String::from_utf8(format.encode(&table).unwrap()).unwrap()
    }

    #[test]
    fn a_formula_stays_text_and_a_loss_stays_a_number() {
        let row =
            "1970-01-01T00:00:01.500Z,-1.50000001,,\"'=HYPERLINK(\"\"x\"\"),\n\",\"{\"\"a\"\":1}\"";
        assert_eq!(encoded(Format::Csv), format!("time,net,cost,text,data\n{row}\n"));
    }

    #[test]
    fn json_lines_keep_types_and_nest_the_data() {
        let expected = serde_json::json!({
            "time": "1970-01-01T00:00:01.500Z",
            "net": -1.50000001,
            "cost": null,
            "text": "=HYPERLINK(\"x\"),\n",
            "data": { "a": 1 },
        });
        assert_eq!(encoded(Format::JsonLines), format!("{expected}\n"));
    }
}
