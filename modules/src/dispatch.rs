//! From a request to a module, and from its outcome to a reply.

use crate::transfer::{Local, Transfer};
use crate::wire::Offer;
use crate::{Reply, Request, Upload, client};

/// Runs a native module in this process. Any number of threads may do so at once.
pub fn run_local(request: &Request) -> Reply {
    match request.upload.as_ref().map(Upload::offer).transpose() {
        Ok(offered) => run(request, offered.map(|(offer, _)| offer), &mut Local(request)),
        Err(error) => client::unreadable_upload(&error),
    }
}

pub(crate) fn run(request: &Request, _offer: Option<Offer>, _transfer: &mut dyn Transfer) -> Reply {
    Reply::Declined(format!("there is no native module {}", request.module))
}
