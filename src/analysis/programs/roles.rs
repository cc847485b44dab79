//! Applying the roles that a row gives to a command's values.

use std::rc::Rc;

use super::row::{HERE, RECURSIVE, SEARCHES, TIDY};
use super::{Call, git_settings};
use crate::analysis::analyzer::{Analyzer, Followed};
use crate::analysis::tools::file_url;
use crate::model::Arguments;
use crate::model::Filter;
use crate::model::Value;
use crate::model::{How, Target};
use crate::syntax::UNKNOWN;

/// Pairs each operand with its role.
fn operand_roles<'a>(spec: &'static str, arguments: &'a Arguments) -> Vec<(&'static str, &'a Value)> {
    let given = arguments.flags.iter().any(|flag| matches!(flag.role, "pattern" | "rules"));
    let roles: Vec<&str> = spec.split_terminator(' ').filter(|role| !(given && *role == "pattern")).collect();
    let repeats = (arguments.operands.len() + 1).saturating_sub(roles.len());
    let each = |role: &'static str| {
        std::iter::repeat_n(role.trim_end_matches('*'), if role.ends_with('*') { repeats } else { 1 })
    };
    roles.into_iter().flat_map(each).zip(&arguments.operands).collect()
}

impl Call {
    pub(super) fn is_recursive(&self) -> bool {
        self.row.has(RECURSIVE) || self.arguments.switched("recursive")
    }

    pub(super) fn filter(&self) -> Filter {
        let tidy = self.row.has(TIDY);
        let mut filter = Filter {
            skips_hidden: tidy && !self.arguments.switched("hidden") && !self.arguments.has("-u"),
            skips_ignored: tidy && !self.arguments.switched("ignored"),
            ..Filter::default()
        };
        for pattern in self.arguments.values("include") {
            filter.add(pattern.text.trim_start_matches('!'), !pattern.text.starts_with('!'));
        }
        self.arguments.values("exclude").for_each(|pattern| filter.add(&pattern.text, false));
        filter
    }
}

impl Analyzer<'_> {
    pub(super) fn apply_roles(&mut self, call: &mut Call) -> Followed<()> {
        let arguments = Rc::clone(&call.arguments);
        for directory in arguments.values("dir") {
            call.env.cwd = self.absolute(&directory.text, &call.env).into();
        }
        if let Some(run) =
            self.found.commands.get(call.command).and_then(|command| self.found.list.get_mut(command.effects.start))
        {
            run.cwd = Rc::clone(&call.env.cwd);
        }
        call.described &= !arguments.switched("impure");
        let mut operands = operand_roles(call.row.operands, &arguments);
        let here = Value::new(".");
        let last_role = call.row.operands.rsplit(' ').next().unwrap_or_default().trim_end_matches('*');
        let from_here =
            last_role == "look" || (call.is_recursive() && (call.env.stdin.is_none() || !call.row.has(TIDY)));
        if call.row.has(HERE) && from_here && !operands.iter().any(|(role, _)| *role == last_role) {
            operands.push((last_role, &here));
        }
        for flag in arguments.flags.iter().filter(|flag| flag.role != "dir") {
            if let Some(value) = &flag.value {
                self.apply_role(call, flag.role, value, false)?;
            }
        }
        for (role, value) in operands {
            self.apply_role(call, role, value, true)?;
        }
        if call.row.names.is_empty() && arguments.subcommands.is_empty() && !call.env.remote {
            self.load_operands(call)?;
        }
        self.run_wrapped(call)?;
        self.interpret(call)
    }

    fn apply_role(&mut self, call: &mut Call, role: &str, value: &Value, is_operand: bool) -> Followed<()> {
        let recursive = is_operand && call.is_recursive();
        let how = match role {
            "read" if is_operand && call.arguments.switched("inplace") => return self.edit_in_place(call, value),
            "edit" if !call.arguments.switched("keep") => return self.edit_in_place(call, value),
            "read" | "edit" => return self.read_input(call, value, recursive),
            "load" | "rules" => return self.load(call, value, recursive).map(drop),
            "data" => return self.read_data(call, value),
            "url" | "remote" => return self.contact(call, value, role == "url"),
            "urls" => {
                let list = self.load(call, value, false)?;
                let mut urls = list.text.lines().filter(|line| line.contains("://"));
                return urls.try_for_each(|url| self.contact(call, &list.with_text(url), true));
            }
            "package" if value.text.contains("://") => return self.contact(call, value, true),
            "fill" => {
                return self
                    .touch(
                        Target::new(How::Create),
                        &value.with_text(format!("{}/{UNKNOWN}", value.text)),
                        call.actor(),
                    )
                    .map(drop);
            }
            "gitconfig" => return git_settings::configure(self, call, value),
            "dir" => {
                call.env.cwd = self.absolute(&value.text, &call.env).into();
                return Ok(());
            }
            "write" => {
                call.outputs.extend((value.text != "-").then(|| value.clone()));
                return Ok(());
            }
            "alters" => {
                self.amend(Some(call.command), |command| command.altered = true);
                return Ok(());
            }
            "look" => How::List,
            "overwrite" => How::Overwrite,
            "create" => How::Create,
            "remove" | "erase" => How::Remove,
            "permissions" => How::Permissions,
            _ => return Ok(()),
        };
        self.touch(Target::new(how).tree_if(recursive || role == "erase"), value, call.actor()).map(drop)
    }

    /// Reads a file that the program does not show.
    pub(super) fn load(&mut self, call: &Call, file: &Value, recursive: bool) -> Followed<Value> {
        let many = recursive || file.glob.is_some() || !file.flow.found.is_empty();
        let searched = call.row.has(SEARCHES)
            && many
            && (!file.is_known() || self.is_directory(&self.absolute(&file.text, &call.env), &call.env));
        let target = Target { searched, ..Target::new(How::Use) }.tree_if(recursive).filtered(call.filter());
        let content = self.read(target, file, call.actor())?;
        self.amend(Some(call.command), |command| {
            command.input.merge(&content.flow);
            command.given.extend((!content.is_blank()).then(|| Rc::new(content.clone())));
        });
        Ok(content)
    }

    pub(super) fn read_input(&mut self, call: &mut Call, file: &Value, recursive: bool) -> Followed<()> {
        let content = self.load(call, file, recursive)?;
        call.inputs.push(content);
        Ok(())
    }

    pub(super) fn edit_in_place(&mut self, call: &mut Call, file: &Value) -> Followed<()> {
        call.described = false;
        let file = self.inside(file, call).unwrap_or_else(|| file.clone());
        self.load(call, &file, false)?;
        self.touch(Target::new(How::Edit), &file, call.actor()).map(drop)
    }

    /// Some file in a folder, for a program that chooses them itself, as a formatter does.
    pub(super) fn inside(&self, folder: &Value, call: &Call) -> Option<Value> {
        self.is_directory(&self.absolute(&folder.text, &call.env), &call.env)
            .then(|| folder.with_text(format!("{}/{UNKNOWN}", folder.text)))
    }

    /// A program that we know nothing about is taken to read the files that it is handed.
    fn load_operands(&mut self, call: &Call) -> Followed<()> {
        for file in call.arguments.operands.iter().filter(|word| word.text.contains(['/', '.']) && word.is_known()) {
            if self.existing_file(&self.absolute(&file.text, &call.env)).is_some() {
                self.load(call, file, false)?;
            }
        }
        Ok(())
    }

    /// `@file`, `name=@file`, `name=<file` or `name@file`, each perhaps followed by `;type=...`.
    fn read_data(&mut self, call: &mut Call, data: &Value) -> Followed<()> {
        let (name, rest) = data.text.split_at_checked(data.text.find(['@', '=']).unwrap_or(0)).unwrap_or_default();
        let file = ["=@", "=<", "@"]
            .iter()
            .find_map(|mark| rest.strip_prefix(mark))
            .filter(|_| !name.contains([' ', '{', '"']));
        match file.and_then(|file| file.split(';').next()) {
            Some(file) => self.read_input(call, &data.with_text(self.with_home(file.trim_matches('"'))), false),
            None => Ok(()),
        }
    }

    fn contact(&mut self, call: &mut Call, address: &Value, certainly: bool) -> Followed<()> {
        if let Some(file) = file_url(&address.text) {
            return self.read_input(call, &address.with_text(file), false);
        }
        if certainly || address.text.contains("://") {
            self.connect(&address.text, call.actor());
        } else if let Some((host, _)) = super::transfer::remote_path(&address.text) {
            self.connect(host, call.actor());
        }
        Ok(())
    }
}
