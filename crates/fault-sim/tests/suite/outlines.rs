//! Whatever is restored from outlines is what folding every tick gives.

use std::sync::Arc;

use rickbrain_audit::History;
use rickbrain_config::{Config, Preset};
use rickbrain_events::*;
use rickbrain_fault_sim::{LongRun, Restored};
use rickbrain_journal::{Log, MemoryStorage, SigningKey, Storage, StreamName};
use rickbrain_muscle::Muscle;

const RECORDS: u64 = 60_000;
const NEVER: Timestamp = Timestamp::NEVER;
const TRAILING: &str = "max_daily_loss_pct: 0.2\nmax_overall_drawdown_pct: 0.4\n\
                        drawdown_type: trailing\ntrailing_basis: equity\n";
const STATIC: &str =
    "max_daily_loss_pct: 0.2\nmax_overall_drawdown_pct: 0.4\ndrawdown_type: static\n";
/// One is valued through another's price.
const SYMBOLS: [(&str, &str); 4] = [
    ("STOPS", "contract_size: 1"),
    ("COIN", "contract_size: 1"),
    ("RATE", "contract_size: 10000, base_currency: USD, profit_currency: JPY"),
    ("INDEX", "contract_size: 10000, profit_currency: JPY"),
];

struct Written {
    disk: MemoryStorage,
    log: Log,
    name: StreamName,
}

fn written(seed: u64, rules: &str, is_rough: bool) -> Written {
    let mut compliance = format!("{rules}allow_short: true\nrisk_per_trade_pct: 0.002\nsymbols:\n");
    for (name, terms) in SYMBOLS {
        compliance += &format!(
            "  {name}: {{ {terms}, digits: 2, volume_min: 0.01, volume_step: 0.01, volume_max: 100, \
             leverage: 100 }}\n"
        );
    }
    let listing = "- { name: cron, http: true, heartbeat: false }".to_owned();
    let strategies = Some(StrategiesText { listing, files: Vec::new() });
    let text = ConfigText { compliance, strategies, ..Preset::DEFAULT.text() };
    let run = LongRun {
        seed,
        config: Config::parse(&text).unwrap(),
        key: SigningKey::from_bytes(&[1; 32]),
        symbols: SYMBOLS.map(|(name, _)| Symbol::literal(name)).into(),
        tick_gap: Span::seconds(3),
        records: RECORDS,
        segment_bytes: 100_000,
        is_rough,
    };
    let disk = MemoryStorage::new(seed);
    let log = Log::new(Arc::new(disk.clone()));
    run.write(&log).unwrap();
    let name = log.streams().unwrap().remove(0);
    Written { disk, log, name }
}

impl Written {
    /// Says how many ticks were never read.
    #[track_caller]
    fn check_before(&self, times: &[Timestamp]) -> u64 {
        let in_full = Restored::in_full::<Muscle>(&self.log, &self.name, times).unwrap();
        let check = |(&before, expected): (&Timestamp, Restored)| {
            let (found, spared) =
                Restored::in_outline::<Muscle>(&self.log, &self.name, before).unwrap();
            assert!(found == expected, "{} differs before {before}", self.name);
            spared
        };
        times.iter().zip(in_full).map(check).max().unwrap()
    }

    fn records(&self) -> impl Iterator<Item = Record> {
        self.log.records(&self.name, 1).unwrap().map(Result::unwrap)
    }

    fn keep_outlines(&self) -> Vec<String> {
        self.log.keep_outlines(&self.name, None, || true).unwrap();
        let folder = format!("outlines/{}", self.name);
        let files = self.disk.list(&folder).unwrap().into_iter();
        let mut paths: Vec<_> = files.map(|file| format!("{folder}/{}", file.name)).collect();
        paths.sort();
        paths
    }
}

#[test]
fn the_muscle_is_the_same_at_any_moment_of_a_rough_run() {
    let (mut trades, mut starts, mut waits) = (0, 0, 0);
    for (seed, rules) in (1..=4).zip([STATIC, TRAILING].into_iter().cycle()) {
        let run = written(seed, rules, true);
        let mut times = Vec::new();
        for record in run.records() {
            trades += u32::from(matches!(record.event, Event::PositionClosed(_)));
            starts += u32::from(matches!(record.event, Event::Started(_)));
            waits += u32::from(matches!(record.event, Event::EntryWaiting(_)));
            times.extend((record.id.seq % 6_000 == 0).then_some(record.at));
        }
        times.push(NEVER);
        run.keep_outlines();
        let spared = run.check_before(&times);
        assert!(spared > RECORDS / 5, "seed {seed} was spared only {spared}");
    }
    assert!(trades > 30 && starts > 6 && waits > 15, "{trades}, {starts}, {waits}");
}

#[test]
fn few_ticks_are_read_though_positions_are_always_open() {
    let run = written(7, STATIC, false);
    let ticks = run.records().filter(|record| record.event.quote().is_some()).count() as u64;
    let spared = run.check_before(&[NEVER]);
    assert!(spared > ticks * 8 / 10, "{spared} of {ticks}");
}

#[test]
fn an_outline_that_is_damaged_or_of_another_history_is_made_again() {
    let (run, other) = (written(8, STATIC, false), written(9, STATIC, false));
    let (paths, others) = (run.keep_outlines(), other.keep_outlines());
    let read_all = || paths.iter().map(|path| run.disk.read(path).unwrap()).collect::<Vec<_>>();
    let (sound, spared) = (read_all(), run.check_before(&[NEVER]));
    assert_eq!(paths[0], others[0]);
    run.disk.create(&paths[0]).unwrap().append(&other.disk.read(&others[0]).unwrap()).unwrap();
    run.disk.flip_bit(&paths[1], 900).unwrap();
    run.disk.create(&paths[2]).unwrap();
    run.disk.create(&paths[3]).unwrap().append(&sound[4]).unwrap();
    assert_eq!(run.check_before(&[NEVER]), spared);
    assert_eq!((run.keep_outlines(), read_all()), (paths.clone(), sound));
}

#[test]
fn a_segment_that_has_an_outline_is_not_read_and_one_without_is_checked() {
    let run = written(10, STATIC, false);
    let count_parts = || {
        let mut parts = run.log.parts(&run.name, 1, NEVER)?;
        std::iter::from_fn(|| parts.next_part().transpose())
            .try_fold(0, |count, it| it.map(|_| count + 1))
    };
    let (outlines, count) = (run.keep_outlines(), count_parts().unwrap());
    let third = run.log.prunable(&run.name).unwrap()[2];
    run.disk.flip_bit(&format!("{}/{third:020}.seg", run.name), 8_000).unwrap();
    assert_eq!(count_parts().unwrap(), count);
    run.disk.remove(&outlines[2]).unwrap();
    assert!(matches!(count_parts(), Err(rickbrain_journal::Error::Corrupt { .. })));
}

#[test]
fn a_pruned_stream_is_restored_from_what_is_left_and_loses_those_outlines() {
    let run = written(11, TRAILING, true);
    let before = run.keep_outlines();
    for _ in 0..3 {
        assert!(run.log.prune_oldest(&run.name, u64::MAX, |_| true).unwrap());
    }
    assert!(run.check_before(&[NEVER]) > 0);
    assert_eq!(run.keep_outlines(), before[3..]);
}

#[test]
fn the_history_that_the_console_shows_is_the_same() {
    let run = written(12, STATIC, true);
    let (mut in_full, mut in_outline, mut skimmed) = (History::default(), History::default(), 0);
    run.records().for_each(|record| in_full.observe(&record).unwrap());
    let mut parts = run.log.parts(&run.name, 1, NEVER).unwrap();
    while let Some(part) = parts.next_part().unwrap() {
        match part {
            Part::Record(record) => in_outline.observe(&record).unwrap(),
            Part::Stretch(stretch) if in_outline.can_skim(&stretch) => {
                in_outline.skim(&stretch);
                skimmed += stretch.records();
            }
            Part::Stretch(stretch) => {
                let records = run.log.fetch(&run.name, &stretch.seqs().collect()).unwrap();
                records.iter().for_each(|record| in_outline.observe(record).unwrap());
            }
        }
    }
    assert!(skimmed > RECORDS / 2 && in_full.trades().len() > 5);
    assert!(format!("{in_outline:?}") == format!("{in_full:?}"));
}

#[test]
fn logs_of_format_1_are_restored_alike() {
    let (fixtures, mut spared) =
        (concat!(env!("CARGO_MANIFEST_DIR"), "/../cli/tests/fixtures/v1"), 0);
    for folder in ["terminal/muscle/log", "paired/muscle/log", "backtest/log", "pruned"] {
        let log = Log::on_disk(format!("{fixtures}/{folder}"));
        let streams = log.streams().unwrap();
        let name = streams.iter().find(|name| name.id().role() == Role::Muscle).unwrap();
        let (found, ticks) = Restored::in_outline::<Muscle>(&log, name, NEVER).unwrap();
        assert!([found] == *Restored::in_full::<Muscle>(&log, name, &[NEVER]).unwrap(), "{folder}");
        spared += ticks;
    }
    assert!(spared > 0);
}
