//! A review in words.

use rickbrain_audit::printable;
use rickbrain_config::Compliance;
use rickbrain_events::{Money, Timestamp, counted};
use rickbrain_report::figures::{distance, minute, money, percent, signed_money};
use rickbrain_statements::{Breach, Doubt, Form, Review, Rule, Trade, Unjudged, Verdict};

const TRADES_SHOWN: usize = 5;

pub(super) fn of(review: &Review, name: &str, rules: &Compliance) -> String {
    let mut lines = vec![verdict(review, &format!("{name} ({})", rules.phase), rules)];
    if review.doubts.iter().any(|one| one.doubt == Doubt::NoStartingBalance) {
        lines.push(format!(
            "The file does not say what the account held, so {} is assumed. If that is wrong, so is \
             the verdict: give --balance.",
            money(review.starting_balance)
        ));
    }
    let mut section = |title: &str, rows: Vec<String>| {
        if !rows.is_empty() {
            lines.extend([String::new(), title.to_owned()]);
            lines.extend(rows.iter().map(|row| format!("  {row}")));
        }
    };
    let title = if review.passed_at.is_some() {
        "Breaches after the pass"
    } else {
        "The first breach of each rule"
    };
    section(title, review.breaches.iter().flat_map(breach).collect());
    section("The statement", statement(review));
    section(
        &format!("Scaled to {} {}", money(review.account_size), rules.account_currency),
        standing(review, rules),
    );
    section("Not judged", unjudged(review));
    section("Warnings", review.warnings.clone());
    lines.iter().map(|line| printable(line)).collect::<Vec<_>>().join("\n")
}

fn verdict(review: &Review, name: &str, rules: &Compliance) -> String {
    let done = match review.passed_at {
        Some(at) => format!("passed {name} on {}", rules.reset_zone().date(at)),
        None => format!("kept the rules of {name}"),
    };
    let lacks_prices = review.doubts.iter().any(|one| matches!(one.doubt, Doubt::NoPrices { .. }));
    let why = match lacks_prices {
        true => "without prices, the loss of open trades is not counted",
        false => "not all could be judged",
    };
    match (review.verdict, review.breaches.first()) {
        (Verdict::Breached, Some(first)) => {
            let surely = if first.proven { "would have" } else { "would probably have" };
            format!(
                "FAILED. This trading {surely} broken {} of {name} on {}.",
                rule_name(&first.rule),
                first.day
            )
        }
        (Verdict::Passed, _) => format!("PASSED. This trading would have {done}."),
        (Verdict::PassUnproven, _) => {
            format!(
                "PASS UNPROVEN. As far as can be seen this trading would have {done}, but {why}."
            )
        }
        _ => {
            let caveat =
                if review.doubts.is_empty() { String::new() } else { format!(", though {why}") };
            format!("NOT PASSED YET. {}. No breach of {name} was found{caveat}.", wanting(review))
        }
    }
}

fn wanting(review: &Review) -> String {
    let short = review.profit_target.unwrap_or_default() - review.profit;
    if short.is_positive() {
        format!("The profit is {} short of the target", money(short))
    } else if review.days_traded < review.days_required {
        let days = counted(review.days_required - review.days_traded, "more trading day");
        format!("The target is met, and it takes {days}")
    } else if review.best_day_cap.is_some_and(|cap| review.best_day_share > Some(cap)) {
        "The target is met, but the best day is too large a share of it".to_owned()
    } else {
        "The target is met, but trades are still open".to_owned()
    }
}

fn rule_name(rule: &Rule) -> &'static str {
    match rule {
        Rule::Daily { .. } => "the daily loss limit",
        Rule::Overall { .. } => "the overall loss limit",
        Rule::Weekend { .. } => "the ban on holding over a weekend",
        Rule::LongBreak { .. } => "the ban on holding over a long break",
        Rule::News { .. } => "the ban on trading the news",
    }
}

fn breach(breach: &Breach) -> Vec<String> {
    let at = minute(breach.at);
    let what = match &breach.rule {
        Rule::Daily { equity, floor } | Rule::Overall { equity, floor } => {
            format!(
                "equity fell to {} at {at}, and the floor was {}",
                money(*equity),
                money(*floor)
            )
        }
        Rule::Weekend { until } | Rule::LongBreak { until } => {
            format!("the break ran from {at} to {}", minute(*until))
        }
        Rule::News { title, released } => {
            format!("a deal at {}, and {title} at {released}", breach.at)
        }
    };
    let mut lines = vec![format!("{}, {}: {what}", breach.day, rule_name(&breach.rule))];
    lines.extend(breach.trades.iter().take(TRADES_SHOWN).map(trade));
    let more = breach.trades.len().saturating_sub(TRADES_SHOWN);
    lines.extend((more > 0).then(|| format!("  and {more} more, which --json lists")));
    let caveat = "  Trades without prices were open, whose profit may have kept equity higher.";
    lines.extend((!breach.proven).then(|| caveat.to_owned()));
    lines
}

fn trade(trade: &Trade) -> String {
    let Trade { position, symbol, side, volume, .. } = trade;
    let opened = trade.opened_at.map_or("before the statement".to_owned(), minute);
    let end = |(at, net): (Timestamp, Money)| format!("to {}, {}", minute(at), signed_money(net));
    let end = trade.closed_at.zip(trade.net_profit).map_or("and still open".to_owned(), end);
    format!("  {position}  {side} {volume} {symbol}, from {opened} {end}")
}

fn row(label: &str, value: impl std::fmt::Display) -> String {
    format!("{label:<18}{value}")
}

fn statement(review: &Review) -> Vec<String> {
    let form = match review.form {
        Form::Mt5Report => "an MT5 report",
        Form::Mt4Statement => "an MT4 statement",
        Form::FtmoJournal => "FTMO's journal",
        Form::OwnTrades => "RickBrain's trades",
    };
    let clock = review.zone.map(|zone| format!(", on the clock of {zone}")).unwrap_or_default();
    let currency = review.currency.map(|code| format!(" {code}")).unwrap_or_default();
    let open = if review.open_trades > 0 {
        format!(", and {} open", review.open_trades)
    } else {
        String::new()
    };
    vec![
        row("Read as", format_args!("{form}{clock}")),
        row("Period", format_args!("{} to {}", minute(review.from), minute(review.to))),
        row("Starting balance", format_args!("{}{currency}", money(review.starting_balance))),
        row("Trades", format_args!("{}{open}", review.trades)),
        row("Net profit", signed_money(review.net_profit)),
        row("Balance drawdown", money(review.balance_drawdown)),
    ]
}

fn standing(review: &Review, rules: &Compliance) -> Vec<String> {
    let target = review.profit_target.map(|target| format!(", for a target of {}", money(target)));
    let closest = |room| format!("{} it at the closest", distance(room));
    let mut rows = vec![
        row("Profit", signed_money(review.profit) + &target.unwrap_or_default()),
        row(
            "Trading days",
            format_args!("{}, of {} needed", review.days_traded, review.days_required),
        ),
        row("Daily floor", closest(review.closest_to_daily_floor)),
        row("Overall floor", closest(review.closest_to_overall_floor)),
    ];
    if let Some((share, cap)) = review.best_day_share.zip(review.best_day_cap) {
        let [share, cap] = [share, cap].map(|part| percent(part.to_f64()));
        rows.push(row("Best day", format_args!("{share} of the profit, of {cap} allowed")));
    }
    let bans = [
        (rules.close_on_friday_eod, "weekends"),
        (rules.close_before_long_break, "long breaks"),
        (rules.news_trading_forbidden, "news"),
    ];
    let banned: Vec<&str> =
        bans.iter().filter(|(is_banned, _)| *is_banned).map(|(_, name)| *name).collect();
    rows.push(row(
        "Bans",
        if banned.is_empty() { "none on weekends or news".to_owned() } else { banned.join(", ") },
    ));
    rows
}

fn unjudged(review: &Review) -> Vec<String> {
    let (mut rows, mut unpriced) = (Vec::new(), Vec::new());
    for Unjudged { doubt, at } in &review.doubts {
        let at = minute(*at);
        match doubt {
            Doubt::NoStartingBalance => {}
            Doubt::NoPrices { symbol } => unpriced.push((symbol.as_str(), at)),
            Doubt::NoValue { symbol } => rows.push(format!(
                "Floating loss in {symbol} from {at}: the file lacks a trade's entry, its partial closes or what a lot is worth."
            )),
            Doubt::InsideBar => rows.push(format!(
                "The bar at {at} reaches a floor, perhaps while no trade was open. Finer prices would tell."
            )),
            Doubt::NoSpec { symbol } => {
                rows.push(format!("The bans for {symbol}: give it a spec in compliance.yaml."));
            }
            Doubt::NoCalendar => rows.push(format!("News: no --calendar covers the deal at {at}.")),
            Doubt::NearNews { position, title } => rows.push(format!(
                "News: order {position} at {at} is near {title}. Check the firm's own window."
            )),
        }
    }
    if let Some((_, first)) = unpriced.iter().min_by_key(|(_, at)| at) {
        let names: Vec<&str> = unpriced.iter().map(|(symbol, _)| *symbol).collect();
        let names = names.join(", ");
        rows.insert(
            0,
            format!(
                "Floating loss from {first}: prices are lacking for {names}. Name their files after the statement."
            ),
        );
    }
    rows.push(
        "Limits on requests, margin and size, and entries shortly before a break.".to_owned(),
    );
    rows
}
