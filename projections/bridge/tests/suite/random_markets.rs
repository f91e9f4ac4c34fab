//! Random prices, signals, instructions, faults and meddling under every preset, judged by the checker.

use std::collections::{BTreeMap, BTreeSet};

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rickbrain_config::Preset;
use rickbrain_events::*;

use crate::checker::{Checker, Firm, Violation};
use crate::desk::{Desk, RIVAL};
use crate::learned::{random_policy, with_policy};
use crate::orders::only_timeouts;
use crate::random_instructions::{STRATEGIES, Whim};
use crate::rig::{BTC, Fate, GOLD, Rig, TOKEN, config, v};

const RUNS: u64 = 72;
/// After those, with a learned allocator of random weights.
const LEARNED_RUNS: u64 = 12;
/// With two strategies that give instructions, unless `CHECKER_SEEDS` names others, as `0..20000`.
const INSTRUCTED_SEEDS: &str = "0..42";
const STEP: Span = Span::minutes(20);
const STEPS: u32 = 6 * 72;
/// The third is the one that the owner buys by hand.
const MARKETS: [(Symbol, &str, &str, f64); 3] =
    [(BTC, "30000", "150", 1.0), (GOLD, "2700", "8", 100.0), (TOKEN, "10000", "80", 1.0)];

struct Run {
    firm: Firm,
    releases: Vec<Timestamp>,
    rig: Rig,
    random: ChaCha8Rng,
    /// The most that one tick may cost, as a share of the gap between kill level and floor.
    gap: f64,
}

impl Run {
    fn play(seed: u64, changes: &str, gap: f64) -> Self {
        Self::play_with(seed, changes, gap, Self::act)
    }

    fn instructed(seed: u64) -> Self {
        Self::play_with(seed, "allow_short: true", 0.5, |run| {
            // Signals are long only, so they would keep most shorts out if they came as often.
            if run.random.random_bool(0.1) {
                run.act();
            }
            run.instruct();
        })
    }

    fn play_with(seed: u64, changes: &str, gap: f64, act: fn(&mut Self)) -> Self {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let count = Preset::ALL.len() as u64;
        let firm =
            Firm { name: Preset::ALL[(seed % count) as usize].name, funded: seed / count % 2 == 1 };
        let phase = if firm.funded { "funded" } else { "challenge" };
        let risk = ["0.01", "0.03", "0.08"][random.random_range(0..3)];
        let changes = format!(
            "phase: {phase}\nrisk_per_trade_pct: {risk}\nmax_total_open_risk_pct: 0.5\n\
             loss_cooldown_hours: 0\nreconcile_minutes: 60\n{changes}"
        );
        // Two of these take in a change of summer time.
        let start =
            ["2025-01-14", "2025-03-06", "2025-07-16", "2025-10-23"][random.random_range(0..4)];
        let mut config = config(firm.name, &changes);
        if seed % (RUNS + LEARNED_RUNS) >= RUNS {
            config = with_policy(&config, random_policy(&mut random));
        }
        let mut rig = Rig::new(config, start);
        rig.start();
        let minute = |_| rig.now + Span::minutes(random.random_range(60..STEPS * 20));
        let releases: Vec<Timestamp> = (0..8).map(minute).collect();
        rig.calendar(&releases);
        MARKETS.iter().for_each(|&(symbol, price, atr, _)| rig.warm(symbol, price, atr, atr));

        let mut run = Self { firm, releases, rig, random, gap };
        let mut trend = 0.0;
        for step in 0..STEPS {
            if step % 24 == 0 {
                trend = run.random.random_range(-0.3..0.3);
            }
            run.rig.wait(STEP);
            for (symbol, _, atr, contract) in MARKETS {
                let change = v::<f64>(atr) * (trend + run.random.random_range(-0.8..0.8));
                run.walk(symbol, change, contract);
            }
            act(&mut run);
        }
        run
    }

    fn walk(&mut self, symbol: Symbol, change: f64, contract: f64) {
        let rig = &mut self.rig;
        if rig.config.schedule(symbol).unwrap().closed_until(rig.now).is_some() {
            return;
        }
        let buffer = 0.1 * self.firm.daily_loss() * 90_000.0;
        let lots = rig.lots_at_stake(symbol).to_f64();
        let ticks = (change.abs() * lots * contract / (buffer * self.gap)).ceil().max(1.0);
        let from = rig.bridge().last_quote(symbol).unwrap().bid;
        let spread = rig.config.spec(symbol).unwrap().spread_at(from);
        let mut bid = from;
        for tick in 1..=ticks as u32 {
            bid = (from + Price::from_f64(change * f64::from(tick) / ticks)).floor_to(v("0.01"));
            let heard = rig.wire.len();
            rig.tick(symbol, bid, bid + spread);
            // A waiting entry has filled, so the rest of the way takes smaller ticks.
            let rest = change * (1.0 - f64::from(tick) / ticks);
            if rest != 0.0
                && rig.wire.len() > heard + 1
                && rig.lots_at_stake(symbol).to_f64() > lots
            {
                return self.walk(symbol, rest, contract);
            }
        }
        rig.close_bar(symbol, bid);
    }

    fn act(&mut self) {
        let Self { rig, random, .. } = self;
        let symbol = [BTC, GOLD][random.random_range(0..2)];
        match random.random_range(0..400) {
            0..140 => {
                match random.random_range(0..10) {
                    0 => rig.fates.push_back(Fate::Lost),
                    1 => rig.fates.push_back(Fate::Answered(Retcode::REQUOTE)),
                    2 => rig.tamper(only_timeouts),
                    _ => {}
                }
                let confidence = random.random_range(0.7..1.0);
                for _ in 0..2 {
                    rig.tell(Event::Signal(Signal {
                        confidence,
                        ..rig.signal(symbol, State::Long)
                    }));
                    rig.wait(Span::seconds(2));
                }
                rig.fates.clear();
                rig.mend();
                rig.wait(Span::seconds(30));
            }
            140..155 => rig.tell(Event::Signal(rig.signal(symbol, State::Flat))),
            155..157 => rig.buy_by_hand(TOKEN, "8", "1"),
            157 => rig.start(),
            _ => {}
        }
    }

    fn instruct(&mut self) {
        let (symbol, _, atr, contract) = MARKETS[self.random.random_range(0..2)];
        let (strategy, atr) = (STRATEGIES[self.random.random_range(0..2)], v(atr));
        let say = |run: &mut Self| {
            let whim = Whim { rig: &run.rig, random: &mut run.random, strategy, symbol, atr };
            for told in whim.instructions() {
                run.rig.tell(Event::Instruction(Box::new(told)));
            }
        };
        match self.random.random_range(0..200) {
            0..70 => say(self),
            // The link is bad or the broker slow, while price moves and the strategy talks on.
            70..90 => {
                match self.random.random_range(0..5) {
                    0 => self.rig.fates.push_back(Fate::Lost),
                    1 => self.rig.fates.push_back(Fate::Answered(Retcode::REQUOTE)),
                    2 => self.rig.tamper(only_timeouts),
                    _ => self.rig.fills_at_once = false,
                }
                // An exit that is late by a tick pays for two.
                let (usual, lots) = (self.gap, self.rig.lots_at_stake(symbol).to_f64());
                self.gap = usual / 2.0;
                for _ in 0..3 {
                    say(self);
                    let most = (0.2 * atr).min(20.0 / (lots * contract).max(1e-9));
                    let change = self.random.random_range(-most..most);
                    self.walk(symbol, change, contract);
                    self.rig.wait(Span::from_millis(700));
                }
                (self.gap, self.rig.fills_at_once) = (usual, true);
                self.rig.fates.clear();
                self.rig.mend();
                self.rig.settle();
                self.rig.wait(Span::seconds(30));
            }
            90 => self.rig.start(),
            91 => self.rig.command(Command::HaltStrategy(strategy)),
            92..104 => self.rig.command(Command::ResumeStrategy(strategy)),
            _ => {}
        }
    }

    fn verdict(&self) -> Checker {
        Checker::judge(self.firm, &self.releases, &self.rig.wire)
    }
}

#[test]
fn no_rule_is_broken_while_no_gap_is_larger_than_the_buffer() {
    let mut seen = BTreeMap::<String, u32>::new();
    for seed in 0..RUNS + LEARNED_RUNS {
        // The rest of the buffer pays for closing.
        let run = Run::play(seed, "", 0.5);
        let verdict = run.verdict();
        assert_eq!(verdict.violations, BTreeSet::new(), "seed {seed}, {:?}", run.firm);
        assert_eq!(recorded!(run.rig, Breached), [], "seed {seed}");
        let marks = run.rig.log.iter().filter_map(|record| match &record.event {
            Event::Halted(halted) => Some(format!("{:?}", halted.kind)),
            Event::PositionClosed(closed) => Some(format!("{:?}", closed.reason)),
            Event::SignalRefused(refused) => Some(refused.reason.code().to_owned()),
            Event::OutcomeUnknown(_) => Some("unknown".to_owned()),
            _ => None,
        });
        let near = (verdict.closest < 500.0).then(|| "near_floor".to_owned());
        marks.chain(near).for_each(|mark| *seen.entry(mark).or_default() += 1);
    }
    println!("{seen:?}");
    let wanted = "Daily Overall Target KillSwitch InitialStop BreakEven TrailingStop TightStop News \
                  MarketBreak news_blackout never_executed unknown near_floor";
    for mark in wanted.split(' ') {
        assert!(seen.contains_key(mark), "no run reached {mark}");
    }
}

#[test]
fn no_rule_and_no_instruction_is_broken_by_two_strategies_on_both_sides() {
    let seeds = std::env::var("CHECKER_SEEDS").unwrap_or_else(|_| INSTRUCTED_SEEDS.to_owned());
    let (first, end) = seeds.split_once("..").expect("seeds are given as 0..20000");
    let (mut seen, mut failed) = (BTreeMap::<String, u32>::new(), Vec::new());
    for seed in v(first)..v(end) {
        let run = Run::instructed(seed);
        let verdict = run.verdict();
        let own_alarms = run.rig.log.iter().filter(|record| {
            matches!(
                record.event,
                Event::Breached(_) | Event::Alert(Alert::InDoubt(Doubt::SelfCheckFailed(_)))
            )
        });
        let own_alarms: Vec<_> = own_alarms.map(|record| &record.event).collect();
        if !(verdict.violations.is_empty() && own_alarms.is_empty()) {
            failed.push(format!("{seed}: {:?} {:?} {own_alarms:?}", run.firm, verdict.violations));
        }
        let marks = run.rig.log.iter().filter_map(|record| match &record.event {
            Event::PositionClosed(closed) => Some(format!("{:?}", closed.reason)),
            Event::EntryDropped(dropped) => Some(format!("{:?}", dropped.reason)),
            Event::InstructionRefused(refused) => Some(refused.reason.code().to_owned()),
            _ => None,
        });
        let near = (verdict.closest < 500.0).then(|| "near_floor".to_owned());
        for mark in marks.chain(near).chain(verdict.sights) {
            *seen.entry(mark).or_default() += 1;
        }
    }
    println!("{seen:?}");
    assert!(failed.is_empty(), "seeds that failed:\n{}", failed.join("\n"));
    let of_a_side = "market,limit,trigger,beside another,partial,TakeProfit,StopLoss,Expert";
    let of_each_side = of_a_side
        .split(',')
        .flat_map(|mark| ["long", "short"].map(|side| format!("{side} {mark}")));
    let others = "Target MovedStop Strategy KillSwitch News MarketBreak Cancelled Replaced Expired \
                  Halted StopPassed opposite_open position_open stop_would_loosen news_blackout \
                  never_executed near_floor";
    for mark in of_each_side.chain(others.split(' ').map(str::to_owned)) {
        assert!(seen.contains_key(&mark), "no run reached {mark}");
    }
}

#[test]
fn the_checker_catches_a_bridge_with_laxer_rules_than_the_firm_s() {
    let laxer = "max_daily_loss_pct: 0.2\nmax_overall_drawdown_pct: 0.3\nfriday_close_time_utc: \"23:55\"\n\
                 news_blackout_before_min: 1\nnews_blackout_after_min: 1\nclose_lead_min: 1";
    let found: BTreeSet<_> =
        (0..14).flat_map(|seed| Run::play(seed, laxer, 0.5).verdict().violations).collect();
    use Violation::{
        ClosedInBlackout, DailyFloor, HeldOverWeekend, OpenedInBlackout, OverallFloor,
    };
    assert_eq!(
        found,
        [DailyFloor, OverallFloor, OpenedInBlackout, ClosedInBlackout, HeldOverWeekend].into()
    );
}

#[test]
fn where_gaps_are_larger_the_checker_and_the_bridge_see_the_same_breaches() {
    let mut breached = 0;
    for seed in 0..14 {
        let run = Run::play(seed, "", f64::MAX);
        let kind = |breach: Breached| match breach.kind {
            HaltKind::Daily => Violation::DailyFloor,
            _ => Violation::OverallFloor,
        };
        let admitted: BTreeSet<_> = recorded!(run.rig, Breached).into_iter().map(kind).collect();
        assert_eq!(run.verdict().violations, admitted, "seed {seed}");
        breached += admitted.len();
    }
    assert!(breached > 0);
}

#[test]
fn the_checker_catches_a_missing_stop_a_lowered_stop_and_a_second_entry() {
    let mut rig = Rig::with("");
    rig.buy();
    let mut bare = rig.account();
    bare.positions[0].stop = None;
    let mut lowered = recorded!(rig, OrderRequested)[0];
    lowered.action = Action::MoveStop {
        position: bare.positions[0].ticket,
        stop: v("9499"),
        target: Retarget::Keep,
    };
    let again = Deal { ticket: Ticket(1), ..recorded!(rig, Deal)[0] };
    for (forged, violation) in [
        (Event::BrokerSnapshot(bare), Violation::NoStop),
        (Event::OrderRequested(lowered), Violation::StopLoosened),
        (Event::Deal(again), Violation::SecondEntry),
    ] {
        let (firm, mut wire) = (Firm { name: "ftmo-swing", funded: false }, rig.wire.clone());
        assert!(Checker::judge(firm, &[], &wire).violations.is_empty());
        wire.push((rig.now, forged));
        assert!(Checker::judge(firm, &[], &wire).violations.contains(&violation));
    }
}

#[test]
fn the_checker_catches_each_way_of_disobeying_an_instruction() {
    for mut desk in Desk::both("") {
        desk.say("enter stop=9300 target=10800 limit=9800 lots=1");
        desk.go("9800");
        desk.say_as(RIVAL, "enter stop=9000 lots=1");
        let verdict = |forge: &dyn Fn(&mut Event)| {
            let mut wire = desk.wire.clone();
            wire.iter_mut().for_each(|(_, event)| forge(event));
            let firm = Firm { name: "ftmo-swing", funded: false };
            Vec::from_iter(Checker::judge(firm, &[], &wire).violations)
        };
        // The orders stay as they were, and the trader is taken to have said something else.
        let had_said = |change: &dyn Fn(&mut EntryPlan)| {
            verdict(&|event| {
                if let Event::Instruction(told) = event
                    && let Directive::Buy(plan) | Directive::Sell(plan) = &mut told.directive
                {
                    change(plan);
                }
            })
        };
        let had_listed = |change: &dyn Fn(&mut Position)| {
            verdict(&|event| {
                if let Event::BrokerSnapshot(shown) = event {
                    shown.positions.iter_mut().skip(1).for_each(change);
                }
            })
        };
        use Violation::*;
        assert_eq!(verdict(&|_| {}), []);
        assert_eq!(had_said(&|plan| plan.size = Some(Size::Lots(v("0.99")))), [Enlarged]);
        assert_eq!(had_said(&|plan| plan.size = Some(Size::RiskPct(v("0.004")))), [Enlarged]);
        assert_eq!(had_said(&|plan| plan.expires = Some(desk.now)), [Unasked]);
        assert_eq!(had_said(&|plan| plan.stop = desk.at("9400")), [Unasked]);
        for level in [Level::Limit(desk.at("9799")), Level::Trigger(desk.at("9801"))] {
            assert_eq!(had_said(&|plan| plan.level = Some(level)), [LevelNotReached]);
        }
        assert_eq!(had_listed(&|open| open.target = Some(desk.at("10900"))), [ForeignLevel]);
        assert_eq!(had_listed(&|open| open.stop = Some(desk.at("9100"))), [ForeignLevel]);
        let last = recorded!(desk, Deal)[1].ticket;
        let hedged = verdict(&|event| match event {
            Event::Deal(Deal { ticket, kind: DealKind::Entry(fill), .. }) if *ticket == last => {
                fill.side = fill.side.opposite();
            }
            _ => {}
        });
        assert_eq!(hedged, [LongAndShort]);
    }
}
