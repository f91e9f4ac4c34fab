//! Each event as a sentence that a trader reads.

mod instructions;
mod obstacles;
mod outside;
mod strategy;
mod trading;

use rickbrain_events::{Bar, Command, Event, Imported, Tick, counted};

pub use instructions::{and_target, drop_in_words, plan_in_words};
pub(crate) use obstacles::{spell_in_words, time_in_words};
pub use trading::exit_in_words;

/// One line, safe to print: text from outside cannot move the cursor or start another line.
pub fn describe(event: &Event) -> String {
    let sentence = sentence(event);
    // Where a reason was left empty, nothing follows its colon.
    let cut_short = sentence.trim_end().strip_suffix(':').filter(|_| !sentence.ends_with(':'));
    printable(cut_short.unwrap_or(&sentence))
}

/// Control characters, and those that break or reverse a line.
pub fn is_unprintable(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// `text` with its unprintable characters spelled out.
pub fn printable(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for character in text.chars() {
        if is_unprintable(character) {
            safe.extend(character.escape_default());
        } else {
            safe.push(character);
        }
    }
    safe
}

fn sentence(event: &Event) -> String {
    match event {
        Event::Started(start) => format!("Started rickbrain {} on {}", start.version, start.source),
        Event::ConfigLoaded(_) => "Config loaded".to_owned(),
        Event::ClockSetBack(setback) => {
            format!("The clock was ahead, and is set back to {}", setback.to)
        }
        Event::Timer(_) => "Timer".to_owned(),
        Event::Imported(Imported { symbol, rows, first, last, .. }) => {
            format!("Imported {} of {symbol}, {first} to {last}", counted(rows, "row"))
        }
        Event::PeerNoted(note) => format!("The peer's stream is here through {}", note.through),
        Event::Mailed(mailed) => format!("No channel is still owed word of {}", mailed.about),
        Event::Delivered(one) => format!("Word of {} has gone to {}", one.about, one.channel),
        Event::Heartbeat(beat) => {
            format!("Heartbeat from {}, config {}", beat.strategy, beat.config_hash)
        }
        Event::Suspended(lost) => {
            let why = if lost.lagging { "is behind the market" } else { "is silent" };
            format!("SUSPEND: {} {why}", lost.strategy)
        }
        Event::Commanded(order) => {
            let on = match order.command {
                Command::HaltStrategy(name) | Command::ResumeStrategy(name) => format!(" {name}"),
                Command::Close { position, .. } => format!(" {position}"),
                _ => String::new(),
            };
            format!("Command {}{on} by {}: {}", order.command, order.by, order.reason)
        }
        Event::CommandRefused(no) => format!("Command {} refused: {}", no.command, no.reason),
        Event::Alert(alert) => format!("Alert: {alert}"),
        Event::Tick(tick) => format!("Tick {}", quote(tick)),
        Event::PathQuote(tick) => format!("Quote on the bar's path, {}", quote(tick)),
        Event::Bar(bar) => {
            format!("The feed delivers {} {} of {}", bar.symbol, bar.timeframe, bar.time)
        }
        Event::BarClosed(closed) => {
            let Bar { symbol, timeframe, open, high, low, close, .. } = closed.bar;
            let backfill = if closed.backfill { ", backfill" } else { "" };
            format!(
                "Bar {symbol} {timeframe} closed at {close} (open {open}, high {high}, low {low}), \
                 quality {}{backfill}",
                closed.quality
            )
        }
        Event::CalendarAdded(added) => {
            format!("{}, from {}", describe(&Event::Calendar(added.calendar.clone())), added.source)
        }
        Event::Calendar(calendar) => {
            format!(
                "Calendar: {}, {} to {}",
                counted(calendar.releases.len(), "release"),
                calendar.from,
                calendar.until
            )
        }
        Event::GateEvaluated(gate) => strategy::gate(gate),
        Event::Forecast(forecast) => strategy::forecast(forecast),
        Event::Verdict(verdict) => strategy::verdict(verdict),
        Event::Fusion(fusion) => strategy::fusion(fusion),
        Event::Signal(signal) => strategy::signal(signal),
        Event::ServicesChosen(chosen) => outside::chosen(chosen),
        Event::Polled(polled) => outside::polled(polled),
        Event::Asked(asked) => outside::asked(asked),
        Event::Replied(replied) => outside::replied(replied),
        Event::PositionsRequested(_) => "Cold start: the scientist asks what is open".to_owned(),
        Event::PositionsReported(report) => strategy::report(report),
        Event::SignalRefused(no) => format!("Risk check refuses {}: {}", no.symbol, no.reason),
        Event::SignalIgnored(ignored) => {
            let why = if ignored.position_open {
                "the position stays as it is"
            } else {
                "nothing is open"
            };
            format!("Nothing to do for {}: {why}", ignored.symbol)
        }
        Event::BarsDelivered(_) => "The feed has delivered every bar that ends now".to_owned(),
        Event::PeriodEnded(ended) => format!("Every bar that ends by {} has closed", ended.time),
        Event::ChartWanted(one) => {
            let bars = counted(one.bars, &format!("{} bar", one.timeframe));
            format!("Asking the terminal for {bars} of {}", one.symbol)
        }
        Event::ChartHistory(one) => {
            let bars = counted(one.bars.len(), &format!("{} bar", one.timeframe));
            format!("The terminal gives {bars} of {}", one.symbol)
        }
        Event::Declared(declared) => instructions::declared(declared),
        Event::Consulted(consulted) => instructions::consulted(consulted),
        Event::Answered(answered) => instructions::answered(answered),
        Event::ProgramFailed(failed) => {
            format!("Strategy {} failed {}", failed.strategy, failed.problem)
        }
        Event::Instruction(told) => instructions::instruction(told),
        Event::InstructionRefused(no) => {
            format!("Risk check refuses to {} {}: {}", no.action, no.symbol, no.reason)
        }
        Event::InstructionIgnored(one) => format!("Nothing to {} in {}", one.action, one.symbol),
        Event::EntryWaiting(one) => {
            format!("The entry in {} waits for {}", one.symbol, one.waits_for)
        }
        Event::EntryDropped(dropped) => instructions::dropped(dropped),
        Event::StancesReported(report) => format!(
            "Programs are told of {} open and {} waiting",
            report.positions.len(),
            report.waiting.len()
        ),
        Event::Allocated(allocated) => trading::allocation(allocated),
        Event::RiskApproved(approved) => trading::approval(approved),
        Event::OrderRequested(order) => trading::order(order),
        Event::OrderResult(result) => format!("Broker: {}", result.retcode),
        Event::OutcomeUnknown(doubt) => {
            format!("No word on order {}; asking the broker", doubt.intent)
        }
        Event::IntentVoided(void) => {
            format!("Broker: order {} never executed, and never will", void.intent)
        }
        Event::Deal(deal) => trading::deal(deal),
        Event::PositionOpened(opened) => trading::opened(opened),
        Event::PositionGrew(grew) => format!(
            "Position {} is now {} at a mean of {}",
            grew.position,
            counted(grew.volume, "lot"),
            grew.entry_price
        ),
        Event::ExitPlanned(plan) => trading::plan(plan),
        Event::PositionClosed(closed) => trading::closed(closed),
        Event::BrokerQueried(_) => "Asking the broker for deals and positions".to_owned(),
        Event::BrokerSnapshot(shown) => format!(
            "Broker shows balance {:.2}, equity {:.2}, {} open",
            shown.balance,
            shown.equity,
            shown.positions.len()
        ),
        Event::BrokerLost(lost) => format!("Broker lost: {}", lost.reason),
        Event::ExecutionChosen(chosen) => format!("Execution is now {}", chosen.mode),
        Event::TerminalSaid(said) => format!("The terminal says: {:.120}", said.message),
        Event::TerminalConnected(one) => {
            format!("Terminal on {} at {}, {}", one.account.login, one.account.server, one.mode)
        }
        Event::TerminalLost(lost) => format!("Terminal lost: {}", lost.reason),
        Event::ZoneConfirmed(one) => format!("The server's clock keeps {}", one.zone),
        Event::WatchAdded(one) => format!("Watching {}, because the account holds it", one.symbol),
        Event::ShadowWaived(one) => {
            format!("Shadow trading waived for {}: {}", one.account.login, one.reason)
        }
        Event::SymbolDescribed(terms) => {
            format!("Broker states the currencies, hours, margin and costs of {}", terms.symbol)
        }
        Event::SymbolSpecified(terms) => format!("Broker states the terms of {}", terms.symbol),
        Event::DatasetStored(data) => format!("A dataset of {} series", data.series.len()),
        Event::RunStarted(run) => format!("Run {} starts: {}", run.run.short(), run.kind),
        Event::TrialFinished(done) => {
            format!(
                "A trial of config {} made {}",
                done.config_hash,
                counted(done.outcome.trades, "trade")
            )
        }
        Event::RunFinished(done) => format!("Run {} is finished", done.run.short()),
        Event::RunReproduced(again) => {
            let result = if again.identical { "the same result" } else { "ANOTHER RESULT" };
            format!("Run {} was made again, with {result}", again.run.short())
        }
        Event::RunExported(sent) => format!("Run {} is at {}", sent.run.short(), sent.server),
        Event::Staged(staged) => format!("Config {} is staged", staged.config_hash),
        Event::Promoted(step) => format!("Config {} replaces {}", step.to, step.from),
        Event::ApprovalArmed(armed) => {
            format!("Request {} waits for a signature", armed.approval.short())
        }
        Event::ApprovalClaimed(claim) => {
            format!("Request {} is signed by {}", claim.approval.short(), claim.signer)
        }
        Event::ApprovalClosed(end) => format!("Request {} is {}", end.approval.short(), end.ending),
        Event::LiftApproved(lift) => {
            format!(
                "Request {} sets the kill level to {:.2}",
                lift.approval.short(),
                lift.kill_level
            )
        }
        Event::AccountOpened(opened) => trading::account(opened),
        Event::Checkpoint(_) => "Checkpoint of the account, its halts and open orders".to_owned(),
        Event::Inherited(_) => "Taking over the halts and the peak of another stream".to_owned(),
        Event::AccountLeft(left) => format!("Left account {}", left.account.login),
        Event::DayOpened(day) => format!("The firm's day {} begins", day.date),
        Event::AnchorRaised(raised) => {
            format!("Open profit at midnight was {:.2}", raised.floating)
        }
        Event::PeakRaised(raised) => format!("New peak {:.2} for the trailing floor", raised.peak),
        Event::BookCorrected(fix) => {
            format!(
                "Book set to the broker's: balance {:.2}, was {:.2}",
                fix.balance, fix.balance_was
            )
        }
        Event::Halted(halted) => {
            let level =
                halted.level.map(|level| format!(" (level {level:.2})")).unwrap_or_default();
            format!("Halted by {} at equity {:.2}{level}", halted.kind, halted.equity)
        }
        Event::HaltLifted(lifted) => format!("The halt by {} is lifted", lifted.kind),
        Event::FlatConfirmed(_) => "The broker confirms that nothing is open".to_owned(),
        Event::Breached(one) => {
            format!("BREACH: equity {:.2} reached the floor {:.2}", one.equity, one.floor)
        }
        Event::Standing(now) => format!(
            "Balance {:.2}, equity {:.2}; daily floor {:.2}, overall floor {:.2}",
            now.balance, now.equity, now.daily.floor, now.overall.floor
        ),
    }
}

fn quote(tick: &Tick) -> String {
    format!("{} bid {} ask {}", tick.symbol, tick.bid, tick.ask)
}

fn and_quoted(reason: &str) -> String {
    if reason.trim().is_empty() { String::new() } else { format!(", \"{reason}\"") }
}
