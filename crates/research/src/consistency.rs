//! A program must give one answer to the same bars, or no trial of it says anything of the next.

use rickbrain_events::{Directive, Event, Span, Strategy, Symbol, Timestamp};

use crate::trial::Purpose;
use crate::{Error, Period, Prices, Result, Study};

/// The latest days are tried twice. A promotion runs every trial again.
const TRIED: Span = Span::days(730);

type Said = (Timestamp, Strategy, Symbol, Directive);

pub(crate) fn require_one_answer(study: &Study, prices: &Prices) -> Result<()> {
    let subject = study.subject()?;
    if !subject.has_programs() {
        return Ok(());
    }
    let period = Period { from: study.period.from.max(study.period.to - TRIED), ..study.period };
    let trial = study.trial(&subject, period, Purpose::Comparison);
    let hear = || -> Result<Vec<Said>> {
        let mut said = Vec::new();
        trial.backtest(prices)?.run(|step| {
            said.extend(step.iter().filter_map(|record| match &record.event {
                Event::Instruction(one) => {
                    Some((one.time, one.strategy, one.symbol, one.directive))
                }
                _ => None,
            }));
            Ok(())
        })?;
        Ok(said)
    };
    let (first, second) = rayon::join(hear, hear);
    let (first, second) = (first?, second?);
    let shared = first.iter().zip(&second).take_while(|(one, other)| one == other).count();
    let parting = [first.get(shared), second.get(shared)].into_iter().flatten();
    parting.min_by_key(|&&(time, ..)| time).map_or(Ok(()), |(time, strategy, symbol, _)| {
        Err(Error::Input(format!(
            "{strategy} gave two different answers to the same bars, first for {symbol} at {time}, so \
             no result of it could be reproduced. Seed whatever is random, sort a set before going \
             through it, and read neither the clock nor anything that changes"
        )))
    })
}
