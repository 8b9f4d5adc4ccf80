//! Asks the manifest of a file of records which of them are still true, and drops the others.
//!
//! A record that someone corrected lasts as long as its picture does, under any name. When it must
//! go, it is set aside in another file.

use std::collections::{HashMap, HashSet, VecDeque};
use std::fs::File;
use std::io::Write;
use std::ops::Range;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::migration::{EarlierRecords, Verdict};
use super::record_file::RecordFile;
use super::record_lines::{Group, key_of, with_line};
use super::{Standing, Survey};
use crate::Result;
use crate::batch::Existing;
use crate::batch::digest::Digest;
use crate::batch::manifest::{Basis, Entry, Output};
use crate::batch::pipeline::Pipeline;
use crate::batch::sources::{Library, Places, Source};
use crate::error::InFile;
use crate::report::with_other_name;

impl RecordFile {
    /// With a `library`, the records of inputs that it has lost are dropped too.
    pub fn survey(
        &mut self,
        sources: &[Source],
        pipeline: &Pipeline,
        mut library: Option<&mut Library>,
    ) -> Result<Survey> {
        let groups = self.lines.groups()?;
        let earlier = EarlierRecords::beside(&self.lines.path, self.lines.len()?)?;
        if let Some(last) = groups.last().filter(|last| self.is_cut_short(last, &earlier, pipeline))
        {
            self.manifest.put(Entry::unfinished(key_of(&last.name), self.settings_id))?;
        }
        let mut places = Places::default();
        let group_places: Vec<PathBuf> =
            groups.iter().map(|group| places.of(&self.base.join(&group.name))).collect();
        let source_places: Vec<PathBuf> =
            sources.iter().map(|source| places.of(&source.path)).collect();
        let matches = self.assign(sources, &source_places, &groups, &group_places, pipeline);
        let verdicts = self.judge_all(sources, &matches, &groups, &earlier, pipeline);

        let is_update = pipeline.config.existing == Existing::Update;
        // Where files are the result, resuming tries a failed input again.
        let retries = is_update || pipeline.target.is_some();
        let mut survey = Survey { new_defaults: self.new_defaults.clone(), ..Survey::default() };
        let mut order = HashMap::new();
        let mut is_kept = vec![None; groups.len()];
        // Any other record of these would be stale, or one too many.
        let mut replaced = HashSet::new();
        for (number, (source, verdict)) in sources.iter().zip(verdicts).enumerate() {
            let group = matches[number].map(|index| &groups[index]);
            let standing = match (group, verdict) {
                (Some(group), _) if group.is_failed && !retries => Standing::FailedBefore,
                (Some(group), Verdict::Same(basis)) => {
                    self.confirm(group, basis)?;
                    Standing::Done
                }
                (Some(_), Verdict::Unknown) if !is_update => Standing::Done,
                _ => Standing::ToDo,
            };
            let stands = !matches!(standing, Standing::ToDo);
            if let Some(index) = matches[number] {
                is_kept[index] = Some(stands);
            }
            if is_update || !stands && group.is_some() {
                replaced.insert(&source_places[number]);
            }
            let name = group.filter(|_| stands).map(|group| group.name.clone());
            order
                .entry(name.unwrap_or_else(|| pipeline.spelling.of(&source.path)))
                .or_insert(number);
            if stands && pipeline.target.is_some() {
                self.current.insert(pipeline.spelling.of(&source.path));
            }
            survey.standings.push(standing);
        }

        let mut kept = Vec::new();
        let mut stale = Vec::new();
        let mut lost = Vec::new();
        for ((group, place), is_kept) in groups.iter().zip(&group_places).zip(is_kept) {
            let mut has_lost = || library.as_mut().is_some_and(|library| library.has_lost(place));
            match is_kept {
                Some(false) => stale.push(group),
                None if replaced.contains(place) => stale.push(group),
                None if has_lost() => lost.push(group),
                Some(true) | None => kept.push(group),
            }
        }
        let moved = self.follow_renames(&mut lost, sources, &mut survey.standings, pipeline)?;
        survey.removed = lost.len();
        let has_dropped = kept.len() < groups.len();
        if has_dropped {
            self.set_aside(&stale, "has changed", &mut survey.notices)?;
            self.set_aside(&lost, "is gone", &mut survey.notices)?;
            self.lines.rewrite(kept.iter().map(|group| group.bytes.clone()).chain(moved))?;
            lost.iter().try_for_each(|group| self.manifest.forget(key_of(&group.name)))?;
        }
        if kept.iter().all(|group| group.is_failed || self.entry_of(group).is_some()) {
            earlier.delete()?;
        }
        self.order = (is_update || has_dropped).then_some(order);
        Ok(survey)
    }

    fn entry_of(&self, group: &Group) -> Option<&Entry> {
        self.manifest.get(key_of(&group.name))
    }

    fn is_corrected(&self, group: &Group) -> bool {
        match self.entry_of(group).filter(|entry| entry.basis.is_some() && !group.is_failed) {
            Some(entry) => !entry.wrote(&group.name, group.digest),
            None => group.has_hand_marks,
        }
    }

    /// Only the file's last group can be: by a power cut, or by a kill in an earlier release.
    fn is_cut_short(&self, last: &Group, earlier: &EarlierRecords, pipeline: &Pipeline) -> bool {
        let Some(frame) = last.last_frame else { return false };
        match self.entry_of(last) {
            Some(entry) => entry.last_frame.is_some_and(|own| frame < own),
            None => !earlier.has_every_frame(&self.base.join(&last.name), frame, pipeline),
        }
    }

    /// For each input, a group of its own, if there is one. A path that was given twice has two.
    fn assign(
        &self,
        sources: &[Source],
        source_places: &[PathBuf],
        groups: &[Group],
        group_places: &[PathBuf],
        pipeline: &Pipeline,
    ) -> Vec<Option<usize>> {
        let mut by_place: HashMap<&Path, VecDeque<usize>> = HashMap::new();
        for (index, place) in group_places.iter().enumerate() {
            by_place.entry(place).or_default().push_back(index);
        }
        let by_place_alone = |place: &PathBuf| by_place.get_mut(&**place)?.pop_front();
        let mut matches: Vec<Option<usize>> = source_places.iter().map(by_place_alone).collect();

        // The same name from another folder is the same photo only if it has the same contents.
        let left = by_place.into_values().flatten();
        let mut by_name: HashMap<&Path, usize> =
            left.map(|index| (&*groups[index].name, index)).collect();
        for (source, own) in sources.iter().zip(&mut matches).filter(|(_, own)| own.is_none()) {
            let is_same = |&index: &usize| {
                let before = self.entry_of(&groups[index]).and_then(|entry| entry.basis);
                before.is_some_and(|before| {
                    pipeline.basis(source, None).is_ok_and(|basis| basis.is_same_as(&before))
                })
            };
            *own = by_name.remove(&*source.path).filter(is_same);
        }
        matches
    }

    fn judge_all(
        &self,
        sources: &[Source],
        matches: &[Option<usize>],
        groups: &[Group],
        earlier: &EarlierRecords,
        pipeline: &Pipeline,
    ) -> Vec<Verdict> {
        let judge = |(source, index): (&Source, &Option<usize>)| {
            match index.map(|index| &groups[index]).filter(|group| !group.is_failed) {
                // The input's own error will be reported when it is done again.
                Some(group) => {
                    self.judge(source, group, earlier, pipeline).unwrap_or(Verdict::Unknown)
                }
                None => Verdict::Changed,
            }
        };
        pipeline.config.detector.in_pool(|| sources.par_iter().zip(matches).map(judge).collect())
    }

    fn judge(
        &self,
        source: &Source,
        group: &Group,
        earlier: &EarlierRecords,
        pipeline: &Pipeline,
    ) -> Result<Verdict> {
        let text = || self.lines.read(group.bytes.clone());
        let Some(entry) = self.entry_of(group) else {
            return earlier.judge(source, group, text, pipeline);
        };
        let Some(before) = entry.basis else { return Ok(Verdict::Changed) };
        let basis = Basis { picture: before.picture, ..pipeline.basis(source, Some(&before))? };
        if basis.is_same_as(&before) {
            return Ok(Verdict::Same(basis));
        }
        // Rating or tagging a photo changes its file, but not where its faces are.
        let is_worth_a_look = self.is_corrected(group) && basis.faces == before.faces;
        let is_same_picture = is_worth_a_look
            && match before.picture {
                Some(picture) => picture_of(source, pipeline) == Some(picture),
                None => EarlierRecords::still_fits(source, group, &text()?, pipeline) == Some(true),
            };
        Ok(if is_same_picture { Verdict::Same(basis) } else { Verdict::Changed })
    }

    /// Notes that a group is true of its input as that is now.
    fn confirm(&mut self, group: &Group, basis: Basis) -> Result<()> {
        let entry = match self.entry_of(group) {
            Some(entry) => Entry { basis: Some(basis), ..entry.clone() },
            None => self.entry_for(&group.name, group, group.digest, basis),
        };
        self.manifest.put(entry)
    }

    /// For a group that comes to have this name and digest, and stays corrected if it was.
    fn entry_for(&self, name: &Path, group: &Group, digest: Digest, basis: Basis) -> Entry {
        let written = if self.is_corrected(group) { Digest::UNKNOWN } else { digest };
        Entry {
            basis: Some(basis),
            outputs: vec![Output::new(name, written)],
            last_frame: group.last_frame,
            ..Entry::unfinished(key_of(name), self.settings_id)
        }
    }

    /// Gives each corrected record that is lost to an input with the same contents, if one is to
    /// be done. Returns where those records now are.
    fn follow_renames(
        &mut self,
        lost: &mut Vec<&Group>,
        sources: &[Source],
        standings: &mut [Standing],
        pipeline: &Pipeline,
    ) -> Result<Vec<Range<u64>>> {
        let basis_of =
            |group: &Group| self.entry_of(group)?.basis.filter(|_| self.is_corrected(group));
        let mut orphans: HashMap<Digest, (&Group, Basis)> = lost
            .iter()
            .filter_map(|&group| basis_of(group).map(|basis| (basis.file.digest, (group, basis))))
            .collect();
        let mut moved = Vec::new();
        let mut followed = HashSet::new();
        for (source, standing) in sources.iter().zip(standings) {
            if orphans.is_empty() || !matches!(standing, Standing::ToDo) {
                continue;
            }
            let Ok(basis) = pipeline.basis(source, None) else { continue };
            let Some((group, before)) = orphans.remove(&basis.file.digest) else { continue };
            let name = pipeline.spelling.of(&source.path);
            let mut text = String::new();
            let mut digest = None;
            for line in self.lines.read(group.bytes.clone())?.split(|&byte| byte == b'\n') {
                if let Some(line) = with_other_name(line, &name) {
                    digest = Some(with_line(digest, line.as_bytes()));
                    text += &(line + "\n");
                }
            }
            let basis = Basis { picture: before.picture, ..basis };
            self.manifest.put(self.entry_for(
                &name,
                group,
                digest.unwrap_or(Digest::UNKNOWN),
                basis,
            ))?;
            moved.push(self.lines.append(text.as_bytes())?);
            followed.insert(&group.name);
            self.current.insert(name);
            *standing = Standing::Done;
        }
        lost.retain(|group| !followed.contains(&group.name));
        Ok(moved)
    }

    fn set_aside(&self, groups: &[&Group], why: &str, notices: &mut Vec<String>) -> Result<()> {
        let path = self.path.with_added_extension("dropped.jsonl");
        for group in groups.iter().filter(|group| self.is_corrected(group)) {
            let lines = self.lines.read(group.bytes.clone())?;
            let append = || {
                let mut file = File::options().append(true).create(true).open(&path)?;
                file.write_all(&lines)?;
                file.sync_data()
            };
            append().in_file(&path)?;
            notices.push(format!(
                "{}: it {why}, so its corrected record was moved to {}",
                group.name.display(),
                path.display()
            ));
        }
        Ok(())
    }
}

fn picture_of(source: &Source, pipeline: &Pipeline) -> Option<Digest> {
    let encoded = source.open(pipeline.config.detector.options.max_pixels).ok()?;
    Some(Digest::of_picture(&encoded.decode().ok()?))
}
