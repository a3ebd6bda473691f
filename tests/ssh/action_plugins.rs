//! Action plugins that work on the controller for a remote host.

#[test]
fn synchronize_runs_rsync_on_the_controller() {
    let (Ok(collections), Ok(_)) = (std::env::var("COMPARED_COLLECTIONS"), std::env::var("UNDERSTUDY_PYTHON")) else {
        return eprintln!("skipped: needs COMPARED_COLLECTIONS and UNDERSTUDY_PYTHON");
    };
    let machine = machine!();
    // Only root on the controller can read the source, and only alice's sudo can write the second copy.
    machine.sh("mkdir -m 700 tree; echo one >tree/file; mkdir /mnt/kept");
    let tasks = "
    - ansible.posix.synchronize: {src: tree/, dest: copy/, use_ssh_args: true}
    - {ansible.posix.synchronize: {src: tree/, dest: /mnt/kept/}, become: true}
    - ansible.posix.synchronize: {src: copy/file, dest: back, mode: pull}";
    // The plugin takes 127.0.0.1 for the controller itself.
    machine.prepare(
        "web ansible_host=127.0.0.2 ansible_user=alice ansible_ssh_common_args=-oHostKeyAlias=127.0.0.1",
        tasks,
    );
    let play = format!("ANSIBLE_COLLECTIONS_PATH={collections} understudy -i inventory play.yml -v </dev/null");
    machine.sh(&format!("{play} --check | grep -e --dry-run; test ! -e /mnt/home/alice/copy"));
    let first = machine.sh(&play);
    assert!(first.contains("changed=3") && first.contains("-oHostKeyAlias"), "{first}");
    let copies = machine.sh("cat /mnt/home/alice/copy/file /mnt/kept/file back; stat -c %U /mnt/home/alice/copy/file");
    assert_eq!(copies, "one\none\none\nalice\n");
}
