use super::BatchSize::{Hosts, Percent};
use super::*;

fn sizes(hosts: usize, serial: &[BatchSize]) -> Vec<usize> {
    batches(Shape { domains: &[hosts], serial, ..Shape::default() }).iter().map(|(batch, _)| batch.len()).collect()
}

#[test]
fn the_last_size_repeats_and_percentages_round_down() {
    assert_eq!(sizes(7, &[Hosts(1), Hosts(2)]), [1, 2, 2, 2]);
    assert_eq!(sizes(7, &[Percent(40)]), [2, 2, 2, 1]);
    assert_eq!(sizes(7, &[Percent(1), Hosts(0)]), [1, 6]);
    assert_eq!(sizes(100, &[Percent(29)]), [28, 28, 28, 16]);
    assert_eq!(sizes(3, &[]), [3]);
}

#[test]
fn a_threshold_has_to_be_exceeded() {
    assert!(exceeds(2, 4, 49.0));
    assert!(!exceeds(2, 4, 50.0));
    assert!(!exceeds(0, 4, 0.0));
}

fn any_size(random: &mut fastrand::Rng) -> BatchSize {
    if random.bool() { Hosts(random.i64(-2..20)) } else { Percent(random.i64(-5..130)) }
}

/// Batches end in any order, and any host may fail.
#[test]
fn no_window_domain_or_failure_bound_is_ever_exceeded() {
    for seed in 0..5000 {
        let random = &mut fastrand::Rng::with_seed(seed);
        let domains: Vec<_> = (0..random.usize(0..5)).map(|_| random.usize(1..15)).collect();
        let serial: Vec<_> = (0..random.usize(0..4)).map(|_| any_size(random)).collect();
        let shape = Shape {
            domains: &domains,
            serial: &serial,
            window: random.bool().then(|| random.usize(1..8)),
            has_canary: random.bool(),
        };
        let limits = Limits {
            max_fail_percentage: random.bool().then(|| f64::from(random.u8(0..100))),
            any_errors_fatal: random.u8(0..8) == 0,
            budget: random.bool().then(|| random.usize(0..5)),
        };
        let domain_of: Vec<_> = domains.iter().enumerate().flat_map(|(domain, size)| vec![domain; *size]).collect();
        let (mut rollout, mut under_way, mut begun, mut lost) =
            (Rollout::new(shape, limits), Vec::new(), Vec::new(), 0);
        let planned_bound = (rollout.is_window() && rollout.len() > 0).then(|| rollout.aborts_at(0));
        loop {
            match rollout.next() {
                Next::Start(index) => {
                    assert!(limits.budget.is_none_or(|budget| lost <= budget), "seed {seed}");
                    assert!(planned_bound.is_none_or(|bound| lost < bound), "seed {seed}");
                    assert!(!shape.has_canary || !under_way.contains(&0), "seed {seed}");
                    rollout.start();
                    under_way.push(index);
                    begun.extend(rollout.batch(index));
                    let hosts = under_way.iter().flat_map(|index| rollout.batch(*index));
                    assert!(
                        hosts.into_iter().all(|host| domain_of[host] == domain_of[begun[begun.len() - 1]]),
                        "seed {seed}"
                    );
                    assert!(under_way.len() <= shape.window.unwrap_or(1), "seed {seed}");
                }
                Next::Wait => {
                    let index = under_way.swap_remove(random.usize(..under_way.len()));
                    let newly_lost = rollout.batch(index).filter(|_| random.u8(0..15) == 0).count();
                    lost += newly_lost;
                    rollout.finish(
                        index,
                        &BatchResult { ending: Ending::Finished, newly_lost: newly_lost as isize },
                        lost,
                    );
                }
                Next::End => break,
            }
        }
        assert!(under_way.is_empty() && (lost > 0 || !rollout.is_aborted()), "seed {seed}");
        assert!(
            begun.iter().copied().eq(0..if rollout.is_aborted() { begun.len() } else { domain_of.len() }),
            "seed {seed}"
        );
    }
}
