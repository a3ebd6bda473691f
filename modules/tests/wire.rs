use std::fs;
use std::io::{self, Read, Write};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::thread::{self, JoinHandle};

use understudy_compat::{Dict, dict};
use understudy_modules::{Request, Upload, agent, call, internal, wire};

use crate::{Dice, done, failure, request};

/// The controller's end of a connection to an agent on a thread. It counts what it sends.
struct Link {
    stream: UnixStream,
    frames_sent: usize,
    agent: JoinHandle<io::Result<()>>,
}

impl Link {
    fn open() -> Link {
        let (mut stream, far) = UnixStream::pair().unwrap();
        let agent = thread::spawn(move || agent::serve(&far, &mut &far));
        stream.read_exact(&mut [0; wire::MAGIC.len()]).unwrap();
        wire::read_version(&mut stream).unwrap();
        Link { stream, frames_sent: 0, agent }
    }

    /// The result, and how many frames the controller had to send for it.
    fn ask(&mut self, request: &Request) -> (Dict, usize) {
        self.frames_sent = 0;
        (done(call(self, request).unwrap()), self.frames_sent)
    }
}

impl Read for Link {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.stream.read(buffer)
    }
}

impl Write for Link {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.stream.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.frames_sent += 1;
        Ok(())
    }
}

fn copy(content: &[u8], dest: &Path) -> Request {
    Request { upload: Some(Upload::Bytes(content.into())), ..request("copy", dict! { "dest" => dest }) }
}

#[test]
fn content_travels_with_the_request_if_small_and_only_when_needed_if_large() {
    let (folder, mut link, mut dice) = (tempfile::tempdir().unwrap(), Link::open(), Dice(3));
    let (dest, back) = (folder.path().join("there"), folder.path().join("new/back"));
    for (size, frames) in [(0, 1), (wire::CHUNK, 1), (wire::CHUNK + 1, 4), (3 * wire::CHUNK, 5)] {
        let content: Vec<u8> = (0..size).map(|_| dice.below(256) as u8).collect();
        let (result, sent) = link.ask(&copy(&content, &dest));
        assert_eq!((result.is_true("changed"), sent), (true, frames));
        let (result, sent) = link.ask(&copy(&content, &dest));
        assert_eq!((result.is_true("changed"), sent), (false, 1));

        link.ask(&Request {
            download: Some(back.clone()),
            ..request(internal::GET, dict! { "path" => dest.as_path() })
        });
        assert!(fs::read(&back).unwrap() == content);
    }
}

#[test]
fn the_stream_outlives_a_failed_transfer() {
    let mut link = Link::open();
    let large = Some(Upload::Bytes(vec![0; 4 * wire::CHUNK].into()));
    let (result, _) = link.ask(&Request { upload: large, ..request(internal::PUT, dict! { "path" => "/dev/full" }) });
    assert!(failure(&result).contains("No space left"));
    assert_eq!(link.ask(&request("ping", dict! {})).0.get_str("ping"), Some("pong"));
}

#[test]
fn the_agent_cleans_up_and_leaves_when_its_pipe_closes() {
    let mut link = Link::open();
    let (staged, _) =
        link.ask(&Request { upload: Some(Upload::Bytes([1].into())), ..request(internal::STAGE, dict! {}) });
    assert_eq!(fs::read(staged.get_str("path").unwrap()).unwrap(), [1]);
    drop(link.stream);
    link.agent.join().unwrap().unwrap();
    assert!(!Path::new(staged.get_str("folder").unwrap()).exists());
}

#[test]
fn a_frame_over_the_limit_is_refused_unread() {
    let error = wire::read_frame::<wire::Message>(&mut &[0xff; 8][..]).unwrap_err();
    assert!(error.to_string().contains("over the limit"));
}
