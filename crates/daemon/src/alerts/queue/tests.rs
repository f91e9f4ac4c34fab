use rickbrain_events::*;
use rickbrain_muscle::{Change, Filled};

use super::*;

struct Bench {
    queue: Queue,
    now: Instant,
    posted: u64,
}

fn critical(free_mb: u64) -> Topic {
    Topic::Alert(Alert::LowDisk { free_mb })
}

fn fill() -> Topic {
    let position = PositionOpened {
        symbol: Symbol::literal("EURUSD"),
        position: Ticket(1),
        strategy: Strategy::BRAIN,
        time: Timestamp::EPOCH,
        volume: Lots::ZERO,
        entry_price: Price::ZERO,
        initial_stop: Price::ZERO,
        adopted: false,
        side: Side::Long,
        target: None,
    };
    Topic::Fill(Filled { position, change: Change::Opened, time: position.time, is_paper: false })
}

impl Bench {
    fn with(topics: impl IntoIterator<Item = Topic>) -> Self {
        let mut bench = Self { queue: Queue::default(), now: Instant::now(), posted: 0 };
        topics.into_iter().for_each(|topic| bench.post(topic));
        bench
    }

    /// Letters are numbered from 1.
    fn post(&mut self, topic: Topic) {
        self.posted += 1;
        let about = RecordId { stream: StreamId::new(Role::Muscle, 1), seq: self.posted };
        let (at, trace) = (Timestamp::EPOCH, TraceId::rooted_at(about));
        self.queue.push(Letter { about, at, trace, topic, taken_by: Vec::new() }, self.now);
    }

    /// Which letters were tried, and the seconds to wait afterwards.
    fn meet(&mut self, sent: Sent) -> (Vec<u64>, u64) {
        let letters = self.queue.next(self.now);
        if letters.is_empty() {
            return (Vec::new(), 0);
        }
        let wait = self.queue.settle(&letters, sent, self.now);
        (letters.iter().map(|letter| letter.about.seq).collect(), wait.as_secs())
    }

    fn takes(&mut self) -> Vec<u64> {
        self.meet(Ok(Duration::ZERO)).0
    }

    fn fails(&mut self, outlook: Outlook) -> (Vec<u64>, u64) {
        self.meet(Err(outlook.because("no")))
    }

    fn receipts(&mut self) -> Vec<u64> {
        std::iter::from_fn(|| self.queue.next_receipt()).map(|about| about.seq).collect()
    }
}

#[test]
fn the_most_pressing_goes_first_and_fills_go_ten_together() {
    let warning = Topic::Alert(Alert::CalendarMissing);
    let mut bench = Bench::with(vec![fill(); 11].into_iter().chain([warning, critical(1)]));
    let order = [(); 5].map(|()| bench.takes());
    assert_eq!(order, [vec![13], vec![12], Vec::from_iter(1..=10), vec![11], vec![]]);
}

#[test]
fn a_repeated_alert_is_covered_for_a_while_and_a_repeated_fill_never() {
    let mut bench = Bench::with([critical(1), critical(1), fill()]);
    assert_eq!([bench.takes(), bench.takes()], [[1], [3]]);
    bench.post(fill());
    assert_eq!((bench.takes(), bench.receipts()), (vec![4], vec![1, 2, 3, 4]));
    bench.now += REPEAT_QUIET;
    bench.post(critical(1));
    assert_eq!(bench.takes(), [5]);
}

#[test]
fn a_passing_failure_is_tried_at_most_a_minute_apart_for_two_days() {
    let mut bench = Bench::with([critical(1)]);
    assert_eq!([(); 8].map(|()| bench.fails(Outlook::Passing).1), [1, 2, 4, 8, 16, 32, 60, 60]);
    bench.now += AGE_MAX;
    assert!(bench.takes().is_empty() && bench.receipts().is_empty());
}

#[test]
fn letters_that_always_fail_do_not_block_a_lesser_one() {
    let mut bench = Bench::with([critical(1), critical(2), fill()]);
    assert_eq!([(); 2].map(|()| bench.fails(Outlook::Passing).0), [[1], [2]]);
    assert_eq!(bench.takes(), [3]);
}

#[test]
fn a_rate_limit_is_waited_out_and_keeps_the_order() {
    let mut bench = Bench::with([critical(1), critical(2)]);
    assert_eq!(bench.fails(Outlook::Limited(Duration::from_secs(300))), (vec![1], 300));
    assert_eq!(bench.fails(Outlook::Limited(Duration::ZERO)), (vec![1], 2));
}

#[test]
fn a_refused_letter_is_tried_once_more_when_another_has_been_taken() {
    let mut bench = Bench::with([critical(1)]);
    bench.fails(Outlook::Refused);
    assert!(bench.takes().is_empty() && bench.queue.is_idle());
    assert_eq!(bench.queue.state("a").to_string(), "FAILING: no; 1 refused");
    bench.post(fill());
    assert_eq!([bench.takes(), bench.fails(Outlook::Refused).0], [[2], [1]]);
    bench.post(fill());
    assert_eq!([bench.takes(), bench.takes(), bench.receipts()], [vec![3], vec![], vec![2, 3]]);
}

#[test]
fn a_webhook_that_is_gone_is_not_called_again() {
    let mut bench = Bench::with([critical(1)]);
    bench.fails(Outlook::Gone);
    bench.post(critical(2));
    assert_eq!((bench.takes(), bench.queue.state("a").refused), (vec![], 2));
}

#[test]
fn a_flood_of_one_kind_pushes_out_only_its_own_oldest() {
    let mut bench = Bench::with([critical(1)].into_iter().chain(vec![fill(); 501]));
    assert_eq!((bench.takes(), bench.takes()[0]), (vec![1], 3));
}
