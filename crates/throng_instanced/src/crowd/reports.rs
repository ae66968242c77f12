//! Brings back what only the GPU knows about a crowd, without ever waiting for it.
//!
//! If the GPU is too far behind to take another readback, nothing is lost. Queries and reads wait
//! here, and finished clips wait on the GPU.

use std::collections::VecDeque;
use std::ops::Range;

use bytemuck::{cast_slice, pod_collect_to_vec};
use throng_gpu::transfer::{FrameBuffer, Readback};
use wgpu::BufferUsages;

use super::encoding::EncodedMember;
use super::page::Page;
use super::update::{CrowdUpdate, Query, Shape};
use crate::clock::FrameClock;
use crate::layout::{
    MAX_FINISHED, MemberExtras, QueryRecord, REPORT_ANSWERS, REPORT_FINISHED, Unit, WORD_BYTES,
};

/// Every member is tried against each query, so those past this many wait for a later frame.
const MAX_QUERIES_PER_FRAME: usize = 64;
/// The words of a ray's answer.
const RAY_WORDS: u32 = 2;

/// What the GPU found in one frame.
pub struct CrowdReport {
    /// That frame's [`CrowdUpdate::number`].
    pub number: u64,
    /// What it found.
    pub findings: Findings,
}

/// The contents of a [`CrowdReport`].
pub enum Findings {
    /// Clips that played once have finished.
    Finished(Vec<Finished>),
    /// A query has been answered.
    Answer(Query, Answer),
    /// The members of one update's [`reads`](CrowdUpdate::reads), as they were at this time.
    Members(FrameClock, Vec<MemberRun>),
}

/// One clip that has finished.
#[derive(Clone, Copy, Debug)]
pub struct Finished {
    /// The member's index.
    pub member: u32,
    /// The clip's index in the model.
    pub clip: u32,
}

/// What a query found. Members are named by their indices.
#[derive(Clone, Debug, Default)]
pub struct Answer {
    /// For a ray, at most one.
    pub members: Vec<u32>,
    /// For a sphere, how many were in it, which may be more than are listed.
    pub total: u32,
    /// For a ray, how far along it the hit is.
    pub distance: f32,
}

/// Members whose indices follow each other.
pub struct MemberRun {
    /// The index of the first.
    pub first: u32,
    /// Their records.
    pub members: Vec<EncodedMember>,
    /// Their runs of the state machine, end to end, if the crowd has one.
    pub machine_units: Vec<Unit>,
}

/// A query, and where its answer is in the report.
struct AskedQuery {
    query: Query,
    words: Range<u32>,
}

/// Says what the bytes of a report's readback are.
struct ReportContents {
    number: u64,
    finished_capacity: u32,
    queries: Vec<AskedQuery>,
}

/// Says what the bytes of a readback of members are: for each run, its records, its extras and its
/// units of the state machine.
struct MemberContents {
    number: u64,
    clock: FrameClock,
    runs: Vec<RunContents>,
}

struct RunContents {
    first: u32,
    record_bytes: usize,
    extras_bytes: usize,
    machine_bytes: usize,
}

pub(super) struct Reports {
    report: FrameBuffer,
    queries: FrameBuffer,
    /// What this frame's report will have.
    current: ReportContents,
    clock: FrameClock,
    waiting_queries: VecDeque<Query>,
    waiting_reads: VecDeque<Vec<Range<u32>>>,
    report_readback: Readback<ReportContents>,
    member_readback: Readback<MemberContents>,
}

impl Reports {
    pub(super) fn new(device: &wgpu::Device) -> Self {
        let report_usage = BufferUsages::STORAGE | BufferUsages::COPY_SRC;
        Self {
            report: FrameBuffer::new(device, "throng/crowd/report", report_usage),
            queries: FrameBuffer::new(device, "throng/crowd/queries", BufferUsages::STORAGE),
            current: ReportContents::empty(0),
            clock: FrameClock::default(),
            waiting_queries: VecDeque::new(),
            waiting_reads: VecDeque::new(),
            report_readback: Readback::new("throng/readback/crowd"),
            member_readback: Readback::new("throng/readback/members"),
        }
    }

    pub(super) fn report_buffer(&self) -> &wgpu::Buffer {
        self.report.buffer()
    }

    pub(super) fn query_buffer(&self) -> &wgpu::Buffer {
        self.queries.buffer()
    }

    pub(super) fn query_count(&self) -> u32 {
        self.current.queries.len() as u32
    }

    pub(super) fn finished_capacity(&self) -> u32 {
        self.current.finished_capacity
    }

    pub(super) fn memory(&self) -> [(&'static str, u64); 4] {
        [
            self.report.memory(),
            self.queries.memory(),
            self.report_readback.memory(),
            self.member_readback.memory(),
        ]
    }

    /// Empties the report, and sends the queries that it has room for. Returns the bytes uploaded.
    pub(super) fn start_frame(
        &mut self,
        device: &wgpu::Device,
        queue: &wgpu::Queue,
        encoder: &mut wgpu::CommandEncoder,
        update: &CrowdUpdate,
    ) -> u64 {
        self.clock = update.clock;
        self.waiting_queries.extend(&update.queries);
        if !update.reads.is_empty() {
            self.waiting_reads.push_back(update.reads.clone());
        }
        self.current = ReportContents::empty(update.number);
        if self.report_readback.has_room() {
            self.current.finished_capacity = MAX_FINISHED;
            self.take_queries();
        }

        let records: Vec<QueryRecord> = self
            .current
            .queries
            .iter()
            .map(AskedQuery::record)
            .collect();
        let query_bytes: &[u8] = cast_slice(&records);
        // Neither can fail, for both are at most 17 MB, which any device with compute allows.
        _ = self.report.fit(device, self.current.bytes());
        _ = self.queries.fit(device, query_bytes.len() as u64);
        encoder.clear_buffer(self.report.buffer(), 0, None);
        if !records.is_empty() {
            queue.write_buffer(self.queries.buffer(), 0, query_bytes);
        }
        query_bytes.len() as u64
    }

    fn take_queries(&mut self) {
        let mut start = REPORT_ANSWERS;
        while self.current.queries.len() < MAX_QUERIES_PER_FRAME
            && let Some(query) = self.waiting_queries.pop_front()
        {
            let length = match query.shape {
                Shape::Ray { .. } => RAY_WORDS,
                Shape::Sphere { capacity, .. } => 1 + capacity,
            };
            let words = start..start + length;
            start = words.end;
            self.current.queries.push(AskedQuery { query, words });
        }
    }

    /// Returns the bytes that are on their way back.
    pub(super) fn request(
        &mut self,
        device: &wgpu::Device,
        encoder: &mut wgpu::CommandEncoder,
        pages: &[Page],
        are_queries_answered: bool,
    ) -> u64 {
        let number = self.current.number;
        let mut contents = std::mem::replace(&mut self.current, ReportContents::empty(number));
        if !are_queries_answered {
            for asked in contents.queries.drain(..).rev() {
                self.waiting_queries.push_front(asked.query);
            }
        }
        let range = (self.report.buffer(), 0..contents.bytes());
        let mut bytes = self
            .report_readback
            .request(device, encoder, &[range], contents);

        if self.member_readback.has_room()
            && let Some(reads) = self.waiting_reads.pop_front()
        {
            bytes += self.request_members(device, encoder, pages, &reads);
        }
        bytes
    }

    fn request_members(
        &mut self,
        device: &wgpu::Device,
        encoder: &mut wgpu::CommandEncoder,
        pages: &[Page],
        reads: &[Range<u32>],
    ) -> u64 {
        let mut contents = MemberContents {
            number: self.current.number,
            clock: self.clock,
            runs: Vec::new(),
        };
        let mut ranges = Vec::new();
        for page in pages {
            for read in reads {
                let first = read.start.max(page.members.start);
                let end = read.end.min(page.members.end);
                if first >= end {
                    continue;
                }
                let in_page = first - page.members.start..end - page.members.start;
                let records = page.layout.records(&in_page);
                let extras = page.layout.extras(&in_page);
                let machine = page.layout.machine_runs(&in_page);
                contents.runs.push(RunContents {
                    first,
                    record_bytes: (records.end - records.start) as usize,
                    extras_bytes: (extras.end - extras.start) as usize,
                    machine_bytes: (machine.end - machine.start) as usize,
                });
                ranges.extend([records, extras, machine].map(|range| (&page.buffer, range)));
            }
        }

        // If the members have all been removed, their read must still get a report, in order with
        // the others. So one word is read back, and then ignored.
        if ranges.is_empty() {
            ranges.push((self.report.buffer(), 0..WORD_BYTES));
        }
        self.member_readback
            .request(device, encoder, &ranges, contents)
    }

    pub(super) fn collect(&mut self) -> Vec<CrowdReport> {
        let mut reports = Vec::new();
        self.report_readback.collect(|contents, bytes| {
            contents.add_reports(&pod_collect_to_vec(bytes), &mut reports);
        });
        self.member_readback
            .collect(|contents, bytes| reports.push(contents.report(bytes)));
        reports
    }
}

impl ReportContents {
    fn empty(number: u64) -> Self {
        Self {
            number,
            finished_capacity: 0,
            queries: Vec::new(),
        }
    }

    fn bytes(&self) -> u64 {
        let words = self
            .queries
            .last()
            .map_or(REPORT_ANSWERS, |last| last.words.end);
        u64::from(words) * WORD_BYTES
    }

    fn add_reports(self, words: &[u32], reports: &mut Vec<CrowdReport>) {
        let number = self.number;
        let finished_count = words[0].min(self.finished_capacity) as usize;
        if finished_count > 0 {
            let (pairs, _) = words[REPORT_FINISHED as usize..].as_chunks();
            let finished = pairs[..finished_count].iter();
            let finished = finished.map(|&[member, clip]| Finished { member, clip });
            let findings = Findings::Finished(finished.collect());
            reports.push(CrowdReport { number, findings });
        }
        for asked in self.queries {
            let answer = asked.answer(&words[asked.words.start as usize..asked.words.end as usize]);
            let findings = Findings::Answer(asked.query, answer);
            reports.push(CrowdReport { number, findings });
        }
    }
}

impl AskedQuery {
    fn record(&self) -> QueryRecord {
        let (origin, direction, reach, capacity) = match self.query.shape {
            Shape::Ray {
                origin,
                direction,
                length,
            } => (origin, direction, length, 1),
            Shape::Sphere {
                centre,
                radius,
                capacity,
            } => (centre, glam::Vec3::ZERO, radius, capacity),
        };
        QueryRecord {
            origin: origin.into(),
            reach,
            direction: direction.into(),
            answer: self.words.start,
            capacity,
            padding: [0; 3],
        }
    }

    /// `words` are as [`QueryRecord`] describes them.
    fn answer(&self, words: &[u32]) -> Answer {
        match self.query.shape {
            Shape::Ray { .. } => {
                let inverted_distance = words[0];
                let inverted_member = words[1];
                if inverted_member == 0 {
                    return Answer::default();
                }
                Answer {
                    members: vec![!inverted_member],
                    total: 1,
                    distance: f32::from_bits(!inverted_distance),
                }
            }
            Shape::Sphere { capacity, .. } => {
                let total = words[0];
                let mut members = words[1..=total.min(capacity) as usize].to_vec();
                members.sort_unstable();
                Answer {
                    members,
                    total,
                    distance: 0.0,
                }
            }
        }
    }
}

impl MemberContents {
    fn report(self, mut bytes: &[u8]) -> CrowdReport {
        let mut runs = Vec::new();
        for run in self.runs {
            let (records, after_records) = bytes.split_at(run.record_bytes);
            let (extras, after_extras) = after_records.split_at(run.extras_bytes);
            let (machine, after_machine) = after_extras.split_at(run.machine_bytes);
            bytes = after_machine;

            let mut extras = pod_collect_to_vec::<u8, MemberExtras>(extras).into_iter();
            let with_extras = |record| EncodedMember {
                record,
                extras: extras.next().unwrap_or_default(),
            };
            runs.push(MemberRun {
                first: run.first,
                machine_units: pod_collect_to_vec(machine),
                members: pod_collect_to_vec(records)
                    .into_iter()
                    .map(with_extras)
                    .collect(),
            });
        }
        CrowdReport {
            number: self.number,
            findings: Findings::Members(self.clock, runs),
        }
    }
}
