//! When a silent connection counts as lost.

use std::io;
use std::net::TcpStream;
use std::time::Duration;

use rustix::net::sockopt;

use super::settings::Settings;

#[derive(Clone, Copy)]
pub(super) struct Keepalive {
    pub interval: Duration,
    /// How many intervals may pass in silence.
    pub count: u32,
}

impl Keepalive {
    pub(super) fn new(settings: &Settings, timeout: Duration) -> Keepalive {
        let interval = settings.number("serveraliveinterval").filter(|seconds| *seconds > 0);
        // libssh2 sends at most one probe in two seconds, and the first only after one interval.
        let interval = interval.unwrap_or(timeout.as_secs()).clamp(2, 3600);
        let count = settings.number("serveralivecountmax").unwrap_or(3).clamp(2, 100);
        Keepalive { interval: Duration::from_secs(interval), count }
    }

    pub(super) fn limit(self) -> Duration {
        self.interval * self.count
    }

    /// Has the kernel watch the link too, which it also does between tasks.
    pub(super) fn arm(self, socket: &TcpStream) -> io::Result<()> {
        sockopt::set_socket_keepalive(socket, true)?;
        sockopt::set_tcp_keepidle(socket, self.interval)?;
        sockopt::set_tcp_keepintvl(socket, self.interval)?;
        #[cfg(target_os = "linux")]
        sockopt::set_tcp_user_timeout(socket, self.limit().as_millis() as u32)?;
        #[cfg(not(target_os = "linux"))]
        sockopt::set_tcp_keepcnt(socket, self.count)?;
        Ok(())
    }
}
