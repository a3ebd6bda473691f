//! Removing the results that a host kept, once the journal has them.

use std::time::Duration;

use understudy_compat::dict;
use understudy_modules::wire::{self, Message};
use understudy_modules::{Request, internal};
use understudy_transport::Target;

use super::{Identity, Session};

/// What is not removed in this time expires.
const TIME_LIMIT: Duration = Duration::from_secs(2);

impl Session {
    pub(in crate::remote) fn note_receipt(&mut self, target: &Target, name: &str) {
        let identity = Identity::of(target);
        if !self.receipts.iter().any(|(own, _)| *own == identity) {
            self.receipts.push((identity, name.to_owned()));
        }
    }

    /// The answers have to be taken with [`Session::await_removal`].
    pub(in crate::remote) fn ask_to_remove_receipts(&mut self, keep: &[String]) {
        self.receipts.retain(|(identity, name)| {
            let args = dict! { "run" => name.split('-').next(), "keep" => keep.to_vec() };
            let request = Box::new(Request { module: internal::COLLECT.into(), args, ..Request::default() });
            let server = self.servers.iter_mut().find(|(own, _)| own == identity);
            server.is_some_and(|(_, server)| {
                wire::write_frame(server.pipe(), &Message::Request { request, offer: None }, &[]).is_ok()
            })
        });
    }

    pub(in crate::remote) fn await_removal(&mut self) {
        for (identity, _) in std::mem::take(&mut self.receipts) {
            if let Some(at) = self.servers.iter().position(|(own, _)| *own == identity) {
                let (_, mut server) = self.servers.remove(at);
                server.pipe().set_timeout(Some(TIME_LIMIT));
                let _ = wire::read_frame::<Message>(server.pipe());
            }
        }
    }
}
