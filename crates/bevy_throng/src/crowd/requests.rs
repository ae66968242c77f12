//! What a crowd has asked of the GPU, and has yet to hear back about.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};

use throng_instanced::crowd::{Query, Shape};

use super::id::QueryId;

/// The most members that one frame reads back, which bounds the time that it takes to merge them.
const MAX_READ_MEMBERS: u32 = 1 << 16;
/// The most separate ranges of them.
const MAX_READ_RANGES: usize = 1024;

/// One unbroken series of updates of one crowd, which starts with all of its members. A reply from
/// the GPU about any other series is out of date.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Epoch(u64);

#[derive(Default)]
pub(super) struct Requests {
    /// `None` until the crowd is first sent.
    epoch: Option<Epoch>,
    unsent_queries: Vec<Query>,
    sent_queries: Vec<Query>,
    unsent_reads: VecDeque<Read>,
    /// The reads of each update that had any, oldest first.
    sent_reads: VecDeque<Vec<Read>>,
    /// The read of every member, while one is under way.
    read_of_all: Option<QueryId>,
}

/// Members to read back.
struct Read {
    members: Range<u32>,
    /// The call that is answered once they arrive. `None` for all but the last part of a long read.
    query: Option<QueryId>,
}

/// A cloned crowd is not on the GPU, so it starts with no requests. Only the original is answered.
impl Clone for Requests {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl Requests {
    pub(super) fn epoch(&self) -> Option<Epoch> {
        self.epoch
    }

    /// Starts a new epoch, in which all that has not been answered is asked again.
    pub(super) fn begin_epoch(&mut self) -> Epoch {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        self.unsent_queries = self.abandon_queries();
        for read in self.sent_reads.drain(..).flatten().rev() {
            self.unsent_reads.push_front(read);
        }
        let epoch = Epoch(NEXT.fetch_add(1, Ordering::Relaxed));
        self.epoch = Some(epoch);
        epoch
    }

    pub(super) fn ask(&mut self, id: QueryId, shape: Shape) -> QueryId {
        self.unsent_queries.push(Query {
            ticket: id.0,
            shape,
        });
        id
    }

    pub(super) fn ask_again(&mut self, query: Query) {
        self.unsent_queries.push(query);
    }

    /// The queries for the next update.
    pub(super) fn send_queries(&mut self) -> Vec<Query> {
        self.sent_queries.extend(&self.unsent_queries);
        std::mem::take(&mut self.unsent_queries)
    }

    pub(super) fn mark_answered(&mut self, query: &Query) {
        self.sent_queries.retain(|sent| sent.ticket != query.ticket);
    }

    /// Gives up on every query, and returns them.
    pub(super) fn abandon_queries(&mut self) -> Vec<Query> {
        self.sent_queries.append(&mut self.unsent_queries);
        std::mem::take(&mut self.sent_queries)
    }

    pub(super) fn read(&mut self, members: Range<u32>) -> QueryId {
        let id = QueryId::next();
        self.unsent_reads.push_back(Read {
            members,
            query: Some(id),
        });
        id
    }

    /// Asks for the members before `end`, unless all are on their way already.
    pub(super) fn read_all(&mut self, end: u32) -> QueryId {
        if let Some(id) = self.read_of_all {
            return id;
        }
        let id = self.read(0..end);
        self.read_of_all = Some(id);
        id
    }

    /// Whether any members are on their way back.
    pub(super) fn is_reading(&self) -> bool {
        !self.sent_reads.is_empty()
    }

    /// The reads for the next update.
    pub(super) fn send_reads(&mut self) -> Vec<Range<u32>> {
        let mut reads: Vec<Read> = Vec::new();
        let mut room = MAX_READ_MEMBERS;
        while room > 0
            && reads.len() < MAX_READ_RANGES
            && let Some(mut read) = self.unsent_reads.pop_front()
        {
            let end = read.members.end.min(read.members.start + room);
            if end < read.members.end {
                self.unsent_reads.push_front(Read {
                    members: end..read.members.end,
                    query: read.query.take(),
                });
                read.members.end = end;
            }
            room -= end - read.members.start;
            reads.push(read);
        }

        let ranges = reads.iter().map(|read| read.members.clone()).collect();
        if !reads.is_empty() {
            self.sent_reads.push_back(reads);
        }
        ranges
    }

    /// The oldest reads that were sent have arrived. Returns the calls that are now done.
    pub(super) fn mark_read(&mut self) -> Vec<QueryId> {
        let reads = self.sent_reads.pop_front().unwrap_or_default();
        self.finish(reads)
    }

    /// Gives up on every read, and returns the calls that asked for them.
    pub(super) fn abandon_reads(&mut self) -> Vec<QueryId> {
        let sent = self.sent_reads.drain(..).flatten();
        let reads = sent.chain(self.unsent_reads.drain(..)).collect();
        self.finish(reads)
    }

    fn finish(&mut self, reads: Vec<Read>) -> Vec<QueryId> {
        let done: Vec<QueryId> = reads.into_iter().filter_map(|read| read.query).collect();
        if self.read_of_all.is_some_and(|id| done.contains(&id)) {
            self.read_of_all = None;
        }
        done
    }
}
