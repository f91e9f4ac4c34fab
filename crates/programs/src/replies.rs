//! What a program says. Anything that is not exactly right is its failure, so nothing is half done.

use std::collections::BTreeMap;

use rickbrain_events::{
    Answered, ChartNeed, Declared, Stated, Strategy, Symbol, Timeframe, Timestamp,
};
use rickbrain_indicators::CarriedKind;
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::Question;

const HISTORY_MAX: u32 = 10_000;
/// In one answer, for one symbol. A reversal with a partial close and a cancellation is four.
const INSTRUCTIONS_MAX: usize = 16;
const NOTE_BYTES_MAX: usize = 4 << 10;
const MEMORY_BYTES_MAX: usize = 64 << 10;
const PARAMS_BYTES_MAX: usize = 256 << 10;

type Object = Map<String, Value>;

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case", deny_unknown_fields)]
pub(crate) enum Said {
    Ready {
        charts: Vec<StatedChart>,
        #[serde(default)]
        params: Object,
        #[serde(default)]
        packed: bool,
        #[serde(default)]
        piped: bool,
    },
    Answer {
        time: Timestamp,
        #[serde(default)]
        instructions: Vec<Value>,
        #[serde(default)]
        notes: BTreeMap<String, Object>,
        memory: Option<Object>,
        /// Indicators, each with its period, that are to come with every later bar.
        #[serde(default)]
        carry: Vec<(CarriedKind, usize)>,
    },
    /// An empty line: an answer with nothing in it.
    #[serde(skip)]
    Nothing,
    /// It is in a debugger.
    Paused {},
    Failed {
        error: String,
    },
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct StatedChart {
    timeframe: String,
    history: u32,
}

fn require(holds: bool, problem: impl ToString) -> Result<(), String> {
    if holds { Ok(()) } else { Err(problem.to_string()) }
}

fn within(what: &str, object: Object, bytes_max: usize) -> Result<String, String> {
    let text = Value::Object(object).to_string();
    require(
        text.len() <= bytes_max,
        format_args!("{what} took over {} KiB as JSON", bytes_max >> 10),
    )?;
    Ok(text)
}

impl Said {
    pub(crate) fn read(line: &[u8]) -> Result<Self, String> {
        if line.is_empty() {
            return Ok(Self::Nothing);
        }
        serde_json::from_slice(line).map_err(|error| {
            let start = String::from_utf8_lossy(&line[..line.len().min(80)]);
            format!("it sent a line that is no message ({error}): {start:?}")
        })
    }

    pub(crate) fn into_declaration(
        self,
        strategy: Strategy,
        given: &Object,
    ) -> Result<Declared, String> {
        let Self::Ready { charts, params, .. } = self else {
            return Err("it did not say `ready`".to_owned());
        };
        let need = |StatedChart { timeframe, history }: &StatedChart| {
            let timeframe: Timeframe = timeframe.parse().map_err(|error| format!("{error}"))?;
            require(
                (1..=HISTORY_MAX).contains(history),
                format_args!("its history is not from 1 to {HISTORY_MAX} bars"),
            )?;
            Ok(ChartNeed { timeframe, history: *history })
        };
        let charts: Vec<ChartNeed> = charts.iter().map(need).collect::<Result<_, String>>()?;
        let are_fit = matches!(charts[..], [_])
            || matches!(charts[..], [one, other] if one.timeframe != other.timeframe);
        require(are_fit, "it must name one timeframe, or two that differ")?;
        if let Some(unknown) = given.keys().find(|&name| !params.contains_key(name)) {
            let known: Vec<&str> = params.keys().map(String::as_str).collect();
            return Err(format!("it has no parameter `{unknown}`; it has [{}]", known.join(", ")));
        }
        Ok(Declared {
            strategy,
            charts,
            params: within("its parameters", params, PARAMS_BYTES_MAX)?,
        })
    }

    pub(crate) fn into_answer(
        self,
        strategy: Strategy,
        question: &Question,
        symbols: &[Symbol],
        is_packed: bool,
    ) -> Result<Answered, String> {
        let consulted = question.consulted;
        let (time, instructions, notes, memory) = match self {
            Self::Answer { time, instructions, notes, memory, .. } => {
                (time, instructions, notes, memory)
            }
            Self::Nothing if is_packed => {
                let (instructions, notes, memory) = Default::default();
                return Ok(Answered { strategy, consulted, instructions, notes, memory });
            }
            _ => return Err("it did not say `answer`".to_owned()),
        };
        require(time == question.time, format_args!("it answered for {time}"))?;
        let own = |name: &str| {
            let symbol = symbols.iter().find(|symbol| symbol.as_str() == name);
            symbol
                .copied()
                .ok_or_else(|| format!("it named {name:.40?}, which is not among its symbols"))
        };
        let mut counts = BTreeMap::<Symbol, usize>::new();
        let instruction = |stated: Value| {
            let stated: Stated = serde_path_to_error::deserialize(stated)
                .map_err(|error| format!("it gave an instruction that cannot be read: {error}"))?;
            let symbol = own(stated.symbol.as_str())?;
            let count = counts.entry(symbol).or_default();
            *count += 1;
            require(
                *count <= INSTRUCTIONS_MAX,
                format_args!("it gave over {INSTRUCTIONS_MAX} instructions for {symbol}"),
            )?;
            Ok((
                symbol,
                stated
                    .directive()
                    .map_err(|error| format!("in its instruction for {symbol}, {error}"))?,
            ))
        };
        let note = |(name, values): (String, Object)| {
            Ok((own(&name)?, within("a note", values, NOTE_BYTES_MAX)?))
        };
        Ok(Answered {
            strategy,
            consulted,
            instructions: instructions
                .into_iter()
                .map(instruction)
                .collect::<Result<_, String>>()?,
            notes: notes.into_iter().map(note).collect::<Result<_, String>>()?,
            memory: memory
                .map(|memory| within("its memory", memory, MEMORY_BYTES_MAX))
                .transpose()?,
        })
    }
}
