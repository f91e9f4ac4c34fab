//! Random prices, signals, faults and meddling under every preset, judged by the checker.

use std::collections::{BTreeMap, BTreeSet};

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rickbrain_config::Preset;
use rickbrain_events::*;

use crate::checker::{Checker, Firm, Violation};
use crate::learned::{random_policy, with_policy};
use crate::orders::only_timeouts;
use crate::rig::{BTC, Fate, GOLD, Rig, TOKEN, config, v};

const RUNS: u64 = 72;
/// After those, with a learned allocator of random weights.
const LEARNED_RUNS: u64 = 12;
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
        if seed >= RUNS {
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
            run.act();
        }
        run
    }

    fn walk(&mut self, symbol: Symbol, change: f64, contract: f64) {
        let rig = &mut self.rig;
        if rig.config.schedule(symbol).unwrap().closed_until(rig.now).is_some() {
            return;
        }
        let positions = rig.account().positions;
        let lots: Lots =
            positions.iter().filter(|one| one.symbol == symbol).map(|one| one.volume).sum();
        let buffer = 0.1 * self.firm.daily_loss() * 90_000.0;
        let ticks = (change.abs() * lots.to_f64() * contract / (buffer * self.gap)).ceil().max(1.0);
        let from = rig.bridge().last_quote(symbol).unwrap().bid;
        let spread = rig.config.spec(symbol).unwrap().spread_at(from);
        let mut bid = from;
        for tick in 1..=ticks as u32 {
            bid = (from + Price::from_f64(change * f64::from(tick) / ticks)).floor_to(v("0.01"));
            rig.tick(symbol, bid, bid + spread);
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
        (Event::OrderRequested(lowered), Violation::StopMovedDown),
        (Event::Deal(again), Violation::SecondEntry),
    ] {
        let (firm, mut wire) = (Firm { name: "ftmo-swing", funded: false }, rig.wire.clone());
        assert!(Checker::judge(firm, &[], &wire).violations.is_empty());
        wire.push((rig.now, forged));
        assert!(Checker::judge(firm, &[], &wire).violations.contains(&violation));
    }
}
