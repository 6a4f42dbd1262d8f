//! What a planner would otherwise work out again for each agent, in each round. It depends on the project alone.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use crate::config::Skill;
use crate::project::Project;
use crate::routes::{AnyProgram, Grants, Offer, Route, Sought};

/// What sets one agent's grants apart: the names of the skills that it may call, and whether it may run any program.
type Key = (Vec<String>, AnyProgram);

/// The grants of each kind of agent that has been met.
#[derive(Default)]
pub struct Memo(RefCell<HashMap<Key, Rc<Granted>>>);

/// One kind of agent's grants, and the routes that they offer. Each route is the main agent's.
pub struct Granted {
    pub grants: Grants,
    offers: RefCell<HashMap<Sought, Rc<[Offer]>>>,
    edits: RefCell<HashMap<String, Rc<[Route]>>>,
}

impl Memo {
    pub fn granted(
        &self,
        project: &Project,
        skills: &[&Skill],
        any_program: AnyProgram,
    ) -> Rc<Granted> {
        let names = skills.iter().map(|skill| skill.name.clone()).collect();
        let new = || {
            let (grants, (offers, edits)) = (
                Grants::new(project, skills, any_program),
                Default::default(),
            );
            Rc::new(Granted {
                grants,
                offers,
                edits,
            })
        };
        self.0
            .borrow_mut()
            .entry((names, any_program))
            .or_insert_with(new)
            .clone()
    }
}

impl Granted {
    pub fn offers(&self, sought: &Sought, project: &Project) -> Rc<[Offer]> {
        let new = || sought.offers(&self.grants, project).into();
        self.offers
            .borrow_mut()
            .entry(sought.clone())
            .or_insert_with(new)
            .clone()
    }

    pub fn edits(&self, file: &str, project: &Project) -> Rc<[Route]> {
        let new = || Sought::edits(file, &self.grants, project).into();
        self.edits
            .borrow_mut()
            .entry(file.into())
            .or_insert_with(new)
            .clone()
    }
}
