//! `modification_time` and `access_time`

use std::path::Path;

use rustix::fs::{Timespec, Timestamps, UTIME_NOW, UTIME_OMIT};

use crate::common::attributes::Changes;
use crate::host::clock;
use crate::host::files::seconds;
use crate::host::fs;
use crate::task::{OrFail, Result, Stop, Task};

const NOW: Timespec = Timespec { tv_sec: 0, tv_nsec: UTIME_NOW };
const PRESERVE: Timespec = Timespec { tv_sec: 0, tv_nsec: UTIME_OMIT };

pub(super) struct Times(Timestamps);

impl Times {
    pub fn of(task: &Task, defaults_to_now: bool) -> Result<Times> {
        let read = |name: &str| match task.args.optional(name) {
            None if defaults_to_now => Ok(NOW),
            None | Some("preserve") => Ok(PRESERVE),
            Some("now") => Ok(NOW),
            Some(time) => {
                let format = task.args.text(&format!("{name}_format"));
                clock::parse_local(time, format).map(|tv_sec| Timespec { tv_sec, tv_nsec: 0 }).map_err(|error| {
                    Stop::failed(format!(
                        "Error while obtaining timestamp for time {time} using format {format}: {error}"
                    ))
                })
            }
        };
        Ok(Times(Timestamps { last_modification: read("modification_time")?, last_access: read("access_time")? }))
    }

    pub fn apply(&self, task: &Task, path: &Path, changes: &mut Changes) -> Result<()> {
        const DOING: &str = "Error while updating modification or access time";
        if [self.0.last_modification, self.0.last_access] == [PRESERVE; 2] {
            return Ok(());
        }
        let found = fs::metadata(path).or_fail(DOING, path)?;
        let mut differs = false;
        for (key, current, wanted) in [
            ("mtime", seconds(found.mtime), self.0.last_modification),
            ("atime", seconds(found.atime), self.0.last_access),
        ] {
            let wanted = match wanted {
                PRESERVE => current,
                NOW => clock::now(),
                time => time.tv_sec as f64,
            };
            if wanted != current {
                changes.note(key, current, wanted);
                differs = true;
            }
        }
        if differs && !task.check_mode {
            let set = fs::set_times(path, &self.0);
            set.or_fail(DOING, path).map_err(|stop| stop.with("path", path))?;
        }
        Ok(())
    }
}
