//! Loops whose items are answered along with an earlier one.

use crate::machine::{Machine, WEB};

const EARLY: &str = "along with an earlier item";

fn play(machine: &Machine, tasks: &str, flags: &str) -> String {
    machine.prepare(WEB, tasks);
    machine.sh(&format!("understudy -i inventory play.yml -vv {flags} </dev/null || echo exit $?"))
}

#[test]
fn a_converged_loop_takes_few_round_trips() {
    let machine = machine!();
    machine.write("source", "{{ item }}");
    for task in [
        "file: {path: '~/folder{{ item }}', state: directory}",
        "lineinfile: {path: ~/lines, line: 'line {{ item }}', create: true}",
        "template: {src: source, dest: '~/file{{ item }}'}",
    ] {
        let tasks = format!("\n    - {{{task}, with_sequence: count=100}}");
        let first = play(&machine, &tasks, "");
        assert_eq!((first.matches("changed: [web]").count(), first.matches(EARLY).count()), (100, 0), "{first}");
        for flags in ["", "--journal $(mktemp -u run.XXXX)"] {
            let again = play(&machine, &tasks, flags);
            assert_eq!(again.matches("ok: [web]").count(), 100, "{again}");
            // The agent answers for a limited time, so a busy machine takes more trips.
            assert!(again.matches(EARLY).count() >= 50, "{again}");
        }
    }
}

#[test]
fn an_item_that_the_loop_never_reaches_has_no_effect() {
    let machine = machine!();
    machine.sh("cd /mnt/home/alice; mkdir a b; chown alice a b");
    let tasks = "
    - file: {path: '~/{{ item }}', state: directory}
      loop: [a, b, c, d]
      register: last
      when: last.path | default('') is not search('b$') and last.skipped is undefined";
    let output = play(&machine, tasks, "");
    assert_eq!((output.matches(EARLY).count(), output.matches("skipping: [web]").count()), (1, 2), "{output}");
    machine.sh("test ! -e /mnt/home/alice/c -a ! -e /mnt/home/alice/d");
}

#[test]
fn a_lookup_runs_once_for_each_item_and_in_its_turn() {
    let machine = machine!();
    machine.write(
        "source",
        "{{ lookup('pipe', 'echo ' ~ item ~ ' >>/mnt/work/seen; cat /mnt/work/text', errors='ignore') }}",
    );
    let tasks = "\n    - {template: {src: source, dest: '~/{{ item }}'}, loop: [a, b, c]}";
    machine.write("text", "old");
    play(&machine, tasks, "");
    assert!(!play(&machine, tasks, "").contains(EARLY));
    assert_eq!(machine.sh("cat seen"), "a\nb\nc\na\nb\nc\n");
}

#[test]
fn an_item_sees_what_a_lookup_did_after_the_one_before() {
    let machine = machine!();
    machine.sh("cd /mnt/home/alice; echo a >lines; chown alice lines");
    let tasks = "
    - lineinfile: {path: ~/lines, line: a}
      loop: [1, 2, 3]
      failed_when: lookup('pipe', 'echo z >/mnt/home/alice/lines') == 'x'";
    assert_eq!(play(&machine, tasks, "").matches("changed: [web]").count(), 2);
}

/// `loop_control.pause` makes each item wait for the one before it.
#[test]
fn random_loops_end_as_they_do_one_item_at_a_time() {
    let machine = machine!();
    let mut random = fastrand::Rng::with_seed(19);
    let mut tasks = String::new();
    for number in 0..24 {
        let (task, states) = [
            ("file: {path: '~/w/{{ item.0 }}', state: '{{ item.1 }}'}", ["directory", "absent", "file"]),
            (
                "lineinfile: {path: ~/w/l, line: '{{ item.0 }}', state: '{{ item.1 }}', create: true}",
                ["present", "present", "absent"],
            ),
            (
                "copy: {dest: '~/w/{{ item.0 }}.txt', content: '{{ item.1 }}{{ last.changed | default(false) }}'}",
                ["x", "x", "y"],
            ),
            ("stat: {path: '~/w/{{ item.0 }}', get_checksum: '{{ item.1 }}'}", ["yes", "no", "maybe"]),
        ][number % 4];
        let mut item = || format!("[n{}, '{}']", random.u8(..3), states[random.usize(..12).saturating_sub(9)]);
        let items = Vec::from_iter((0..30).map(|_| item())).join(", ");
        tasks += &format!(
            "\n    - {{{task}, loop: [{items}], register: last, ignore_errors: true, check_mode: {}, CONTROL}}",
            number % 5 == 4
        );
    }
    let [together, alone] = ["loop_control: {}", "loop_control: {pause: 0.000001}"].map(|control| {
        machine.sh("cd /mnt/home/alice; rm -rf w; mkdir w; chown alice w");
        let output = play(&machine, &tasks.replace("CONTROL", control), "");
        let statuses = output.lines().filter(|line| line.contains("[web]")).map(|line| line.split(" => {").next());
        let state = machine.sh("cd /mnt/home/alice/w; find . | sort; grep -r '' . | sort");
        (output.matches(EARLY).count(), statuses.flatten().map(str::to_owned).collect::<Vec<_>>(), state)
    });
    assert!(together.0 > 100 && alone.0 == 0, "{} and {}", together.0, alone.0);
    assert_eq!((together.1, together.2), (alone.1, alone.2));
}
