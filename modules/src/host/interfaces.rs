//! Network interfaces and their addresses. rustix has no `getifaddrs`, so this calls libc.

use std::ffi::CStr;
use std::net::{Ipv4Addr, Ipv6Addr};

/// One address of one interface.
pub(crate) struct Entry {
    pub name: String,
    pub is_up: bool,
    pub is_promiscuous: bool,
    pub address: Option<Address>,
    pub netmask: Option<Address>,
    pub broadcast: Option<Address>,
}

#[derive(Clone, Copy)]
pub(crate) enum Address {
    V4(Ipv4Addr),
    V6(Ipv6Addr),
    /// The kernel's `ARPHRD_*` number, and the MAC address.
    #[cfg_attr(not(target_os = "linux"), expect(dead_code))]
    Link {
        kind: u16,
        mac: [u8; 6],
    },
}

pub(crate) fn list() -> Vec<Entry> {
    let (mut first, mut entries) = (std::ptr::null_mut(), Vec::new());
    // SAFETY: the list is read only after a successful call, and is freed once, after its last use.
    unsafe {
        if libc::getifaddrs(&mut first) != 0 {
            return entries;
        }
        for entry in std::iter::successors(first.as_ref(), |entry| entry.ifa_next.as_ref()) {
            let has = |flag: libc::c_int| entry.ifa_flags & flag.unsigned_abs() != 0;
            #[cfg(target_os = "linux")]
            let destination = entry.ifa_ifu;
            #[cfg(not(target_os = "linux"))]
            let destination = entry.ifa_dstaddr;
            entries.push(Entry {
                name: CStr::from_ptr(entry.ifa_name).to_string_lossy().into_owned(),
                is_up: has(libc::IFF_UP),
                is_promiscuous: has(libc::IFF_PROMISC),
                address: address(entry.ifa_addr),
                netmask: address(entry.ifa_netmask),
                broadcast: address(destination).filter(|_| has(libc::IFF_BROADCAST) && !has(libc::IFF_POINTOPOINT)),
            });
        }
        libc::freeifaddrs(first);
    }
    entries
}

/// # Safety
/// `raw` is null, or points to a socket address of the family that it names.
unsafe fn address(raw: *const libc::sockaddr) -> Option<Address> {
    // SAFETY: each cast follows the family.
    unsafe {
        Some(match i32::from(raw.as_ref()?.sa_family) {
            libc::AF_INET => {
                Address::V4(raw.cast::<libc::sockaddr_in>().read_unaligned().sin_addr.s_addr.to_ne_bytes().into())
            }
            libc::AF_INET6 => Address::V6(raw.cast::<libc::sockaddr_in6>().read_unaligned().sin6_addr.s6_addr.into()),
            #[cfg(target_os = "linux")]
            libc::AF_PACKET => {
                let link = raw.cast::<libc::sockaddr_ll>().read_unaligned();
                Address::Link { kind: link.sll_hatype, mac: *link.sll_addr.first_chunk()? }
            }
            _ => return None,
        })
    }
}
