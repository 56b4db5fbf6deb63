//! The parameters of a user's own program, and how they become options beside tstate's.

use std::fmt::Display;
use std::str::FromStr;

use clap::{Arg, ArgMatches, Command};
use tstate::Error;

use crate::failure::bad_input;

/// The options that a program had in release 823f94e, where a parameter with such a name was refused. Never add to
/// them: some program may have a parameter with the name of any later option.
const RESERVED: &str = "all audit basins check checkpoint checkpoint-every coverage csv ctl deadlock format formulas \
    generators help hosts html invariant json keep-going keep-initial keep-labels limit ltl max-depth max-length \
    max-states maximum members memory orbits output peer-timeout por processes property quiet rank reachable resume \
    save-trace secret-file seed self-loops spill stats steps store strong-fair stutter symmetry threads timeout traces \
    walks weak-fair";

/// An option of your own program. See [`run_with_parameters`](crate::run_with_parameters).
#[derive(Clone, Debug)]
#[must_use]
pub struct Parameter {
    name: String,
    default: Option<String>,
    help: String,
}

impl Parameter {
    /// The option `--name VALUE`. It is required, unless it has a [`default`](Self::default).
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), default: None, help: String::new() }
    }

    /// Sets the value for a command line that gives none.
    pub fn default(self, value: impl Display) -> Self {
        Self { default: Some(value.to_string()), ..self }
    }

    /// Sets the line that `--help` shows.
    pub fn help(self, help: impl Into<String>) -> Self {
        Self { help: help.into(), ..self }
    }

    /// Set apart from the ids of tstate's own arguments, which need not be their names.
    fn id(&self) -> String {
        format!("parameter {}", self.name)
    }

    pub(crate) fn text_in(&self, matches: &ArgMatches) -> Option<String> {
        matches.get_one(&self.id()).cloned()
    }
}

/// Refuses a name that cannot be an option's, or that is taken.
pub(crate) fn check_names(parameters: &[Parameter]) -> Result<(), Error> {
    for (position, Parameter { name, .. }) in parameters.iter().enumerate() {
        let earlier = parameters[..position].iter().map(|parameter| &*parameter.name);
        if RESERVED.split(' ').chain(earlier).any(|taken| taken == name) {
            return Err(bad_input(format!("the program cannot have a parameter `{name}`: --{name} is taken")));
        } else if !name.starts_with(char::is_alphanumeric) || name.contains(['=', ' ']) {
            return Err(bad_input(format!("the program's parameter `{name}` needs a plain name, such as `nodes`")));
        }
    }
    Ok(())
}

/// `command` with an option for each parameter. An option of tstate's with the same name becomes `--tstate-NAME`. It
/// keeps its id, so its groups, the options that require it and the code that reads it are as they were.
pub(crate) fn add_to(command: Command, parameters: &[Parameter]) -> Command {
    let make_way = |name: &str| {
        let mut name = name.to_owned();
        while parameters.iter().any(|parameter| parameter.name == name) {
            name.insert_str(0, "tstate-");
        }
        name
    };
    let rename = |arg: Arg| {
        let long = arg.get_long().map(make_way);
        let aliases: Vec<_> = arg.get_all_aliases().into_iter().flatten().map(make_way).collect();
        long.into_iter().fold(arg.alias(None).aliases(aliases), Arg::long)
    };
    let option = |parameter: &Parameter| {
        let Parameter { name, default, help } = parameter.clone();
        let arg = Arg::new(parameter.id()).long(name).value_name("VALUE").allow_hyphen_values(true);
        arg.required(default.is_none()).default_values(default).help(help).help_heading("Model")
    };
    command.mut_args(rename).args(parameters.iter().map(option))
}

/// The values of a model's own parameters, as the command line gave them.
#[derive(Clone, Debug)]
pub struct Parameters(Vec<(String, String)>);

impl Parameters {
    pub(crate) fn new(declared: &[Parameter], texts: &[String]) -> Self {
        Self(declared.iter().map(|parameter| parameter.name.clone()).zip(texts.to_vec()).collect())
    }

    /// The value of the parameter `name`.
    ///
    /// # Errors
    /// If the text is not a `T`, or no such parameter was declared.
    pub fn get<T: FromStr<Err: Display>>(&self, name: &str) -> Result<T, Error> {
        let found = self.0.iter().find(|(declared, _)| declared == name);
        let (_, text) = found.ok_or_else(|| bad_input(format!("the program declares no parameter `{name}`")))?;
        text.parse().map_err(|cause| bad_input(format!("invalid value `{text}` for --{name}: {cause}")))
    }

    pub(crate) fn as_options(&self) -> String {
        self.0.iter().map(|(name, value)| format!("--{name} {value}")).collect::<Vec<_>>().join(" ")
    }
}

#[cfg(test)]
mod tests {
    use clap::ArgGroup;

    use super::*;

    #[test]
    fn a_parameter_wins_over_a_later_option_which_keeps_its_rules() {
        let ours = Command::new("check")
            .arg(Arg::new("bound").long("bound").alias("cap").group("bounds"))
            .arg(Arg::new("within").long("within").requires("bound"))
            .arg(Arg::new("loosely").long("loosely").requires("bounds"))
            .group(ArgGroup::new("bounds"));
        let parameters = ["bound", "tstate-bound", "cap"].map(|name| Parameter::new(name).default(0));
        check_names(&parameters).unwrap();
        let parse = |line: &str| add_to(ours.clone(), &parameters).try_get_matches_from(line.split(' '));

        let theirs = parse("check --bound 1 --cap 3").unwrap();
        assert_eq!(parameters.each_ref().map(|parameter| parameter.text_in(&theirs).unwrap()), ["1", "0", "3"]);
        assert!(!theirs.contains_id("bound") && !theirs.contains_id("bounds"));
        assert!(parse("check --bound 1 --within 2").is_err() && parse("check --bound 1 --loosely 2").is_err());
        let both = parse("check --bound 1 --tstate-tstate-bound 5 --within 2 --loosely 2").unwrap();
        assert_eq!(both.get_one::<String>("bound").unwrap(), "5");
    }

    #[test]
    fn released_repeated_and_odd_names_are_refused_and_a_parameter_with_no_default_is_required() {
        for names in [&["threads"][..], &["walks"], &["help"], &["n", "n"], &["-n"], &["a=b"], &[""]] {
            assert!(check_names(&names.iter().copied().map(Parameter::new).collect::<Vec<_>>()).is_err(), "{names:?}");
        }
        let command = add_to(Command::new("check"), &[Parameter::new("update")]);
        assert!(command.clone().try_get_matches_from(["check"]).is_err());
        assert!(command.try_get_matches_from(["check", "--update", "1"]).is_ok());
    }
}
