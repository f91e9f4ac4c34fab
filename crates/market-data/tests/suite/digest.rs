use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rickbrain_events::{Bar, Price, Symbol, Tick, Timeframe, Timestamp, Volume, binary};
use rickbrain_market_data::{Row, Series};

/// Of any length, and at the edges between lengths.
fn number() -> impl Strategy<Value = i64> {
    let edges = vec![0, 125, -126, 32_767, -32_768, 32_768, (1 << 31) - 1, -(1 << 31), 1 << 31];
    prop_oneof![prop::sample::select(edges), (any::<i64>(), 0..64).prop_map(|(n, by)| n >> by)]
}

fn row() -> impl Strategy<Value = Row> {
    let symbols = prop::sample::select(["A", "US500.cash"].map(Symbol::literal).to_vec());
    (symbols, any::<Option<u16>>(), prop::array::uniform7(number())).prop_map(
        |(symbol, minutes, [time, volume, prices @ ..])| {
            let (time, volume) = (Timestamp::from_millis(time), Volume::from_raw(volume));
            let [open, high, low, close, spread] = prices.map(Price::from_raw);
            match minutes.map(Timeframe) {
                None => Row::Tick(Tick { symbol, time, bid: low, ask: high }),
                Some(timeframe) => Row::Bar(Bar {
                    symbol,
                    timeframe,
                    time,
                    open,
                    high,
                    low,
                    close,
                    volume,
                    spread,
                }),
            }
        },
    )
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(4),
        failure_persistence: None,
        cases: 64,
        ..ProptestConfig::default()
    })]

    #[test]
    fn the_digest_is_of_the_rows_binary_form(rows in prop::collection::vec(row(), 1..20)) {
        let mut bytes = Vec::new();
        binary::append(&rows, &mut bytes);
        let expected = u64::from_be_bytes(*blake3::hash(&bytes).as_bytes().first_chunk().unwrap());
        prop_assert_eq!(Series::new(rows).unwrap().digest, expected >> 4);
    }
}
