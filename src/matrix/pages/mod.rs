//! From a matrix to the site's files. Each is handed to the folder as soon as it is made.

mod changes;
mod evidence;
mod parts;
mod release;
mod remedy;
mod search;
mod strip;
mod timeline;

use std::thread;

use rayon::prelude::*;
use serde::Serialize;
use strum::VariantArray;
use tera::Context;

use super::templates::{Templates, faulty};
use super::{Matrix, ReceiptFolder, Repository, SiteFolder, badges};
use crate::basics::Result;
use crate::probe::Primitive;
use crate::receipt::signature;
use parts::ColumnView;

/// How many releases' changes the overview shows.
const LATEST: usize = 3;

pub fn render(
    matrix: &Matrix,
    receipts: &ReceiptFolder,
    templates: &Templates,
    folder: &SiteFolder,
    repository: Option<&Repository>,
) -> Result<()> {
    let site = Site {
        matrix,
        templates,
        folder,
        repository,
    };
    let columns = ColumnView::all(matrix);
    let column_pages = |column| site.column_pages(column, receipts);
    thread::scope(|scope| {
        // Copying the receipts mostly waits for the disk, so it gets a thread of its own.
        let copies = scope.spawn(|| copy_receipts(receipts, folder));
        let (top, rest) = rayon::join(
            || site.data().and_then(|()| site.top_pages(&columns)),
            || columns.par_iter().try_for_each(column_pages),
        );
        top.and(rest).and(copies.join().expect("it does not panic"))
    })
}

fn copy_receipts(receipts: &ReceiptFolder, folder: &SiteFolder) -> Result<()> {
    receipts.stored.iter().try_for_each(|stored| {
        let signed = signature::file_for(&stored.path);
        if signed.exists() {
            folder.copy(&format!("{}.sig", stored.name), &signed)?;
        }
        folder.copy(&stored.name, &stored.path)
    })
}

struct Site<'a> {
    matrix: &'a Matrix<'a>,
    templates: &'a Templates,
    folder: &'a SiteFolder<'a>,
    repository: Option<&'a Repository>,
}

impl Site<'_> {
    /// The files that need no template.
    fn data(&self) -> Result<()> {
        let json = serde_json::to_string(self.matrix).expect("plain data is valid JSON") + "\n";
        self.folder.put("matrix.json", &json)?;
        let assets = self.templates.assets.clone().into_iter();
        let mut files = assets.chain(badges::all(self.matrix));
        files.try_for_each(|(name, text)| self.folder.put(&name, &text))
    }

    fn top_pages(&self, columns: &[ColumnView]) -> Result<()> {
        let changes = changes::by_release(columns);
        let mut whole = Context::from_serialize(self.matrix).map_err(faulty)?;
        whole.insert("latest", &changes::in_brief(&changes, LATEST));
        whole.insert("words", &search::words_by_row(&self.matrix.claims));
        let skills = self.matrix.skills.first().map(|_| "skills.html");
        let names = ["index.html", "about.html", "matrix.md", "headline.md"];
        for name in names.into_iter().chain(skills) {
            self.put_context(name, name, whole.clone())?;
        }
        self.put(
            "releases.html",
            "releases.html",
            &release::List::of(columns),
        )?;
        for page in changes::pages(&changes) {
            self.put(&page.path(), "changes.html", &page)?;
        }
        let feed = changes::Feed::of(&changes, self.matrix.freshness.as_of);
        self.put("changes.xml", "changes.xml", &feed)
    }

    fn column_pages(&self, column: &ColumnView, receipts: &ReceiptFolder) -> Result<()> {
        let (id, timeline) = (column.id, timeline::Timeline::of(column));
        self.put(&format!("platforms/{id}.html"), "platform.html", &timeline)?;
        self.put(&format!("compare/{id}.html"), "compare.html", &timeline)?;
        let known = &column.column.known;
        (0..known.len()).into_par_iter().try_for_each(|place| {
            let path = format!("releases/{id}/{}.html", known[place]);
            self.put(
                &path,
                "release.html",
                &release::ReleasePage::of(column, place),
            )
        })?;
        column.lines.par_iter().try_for_each(|&(row, cell)| {
            for releases in cell.history.chunk_by(|a, b| a.page == b.page) {
                let page =
                    evidence::EvidencePage::of(column, row, cell, releases, &receipts.proofs)?;
                self.put(&cell.page(releases[0].page), "evidence.html", &page)?;
            }
            Ok(())
        })
    }

    fn put(&self, path: &str, template: &'static str, page: &impl Serialize) -> Result<()> {
        let context = Context::from_serialize(page).map_err(faulty)?;
        self.put_context(path, template, context)
    }

    fn put_context(&self, path: &str, template: &'static str, mut context: Context) -> Result<()> {
        context.insert("root", &"../".repeat(path.matches('/').count()));
        context.insert("as_of", &self.matrix.freshness.as_of);
        context.insert("repository", &self.repository);
        context.insert("has_skills", &!self.matrix.skills.is_empty());
        context.insert("primitives", Primitive::VARIANTS);
        self.folder
            .put(path, &self.templates.render(template, context)?)
    }
}
