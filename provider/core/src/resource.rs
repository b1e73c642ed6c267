//! What the author of a resource writes: a struct with a shape, and these handlers.

use std::time::Duration;

use futures::future::BoxFuture;

use crate::diff::Change;
use crate::{Client, Context, Deletion, Diagnostics, Draft, Lookup, Path, Result, Shaped, Stage, Value};

/// One object in a service. The struct holds its inputs and its outputs.
///
/// Creating is `create`, `wait_until_stable`, `update`, `wait_until_ready`. Updating is `wait_until_stable`, `update`.
/// Both end with `read`, which is the only source of outputs. From the moment `create` returns, any failure leaves the
/// resource in state, and the next `up` goes on from `wait_until_stable`. An update is planned and validated once the
/// object is stable, and asks only for what its preview showed.
pub trait Resource: Shaped {
    type Client: Client;

    /// The module and the name, as in `iam:Role`.
    const TOKEN: &'static str;
    /// The form of the ID, which is also what `pulumi import` takes, as in `CLUSTER:NAME`.
    const ID_FORM: &'static str;
    /// How the object is found without an answer from `create`. It is looked for before that call, and again if the
    /// call ends in doubt, so that a lost answer loses no object.
    const FIND_BY_INPUTS: FindBy<Self>;
    const TIMEOUTS: Timeouts = Timeouts::minutes(10, 10, 10);
    /// A boolean option without which the resource is never replaced, by any route. This makes it a container, whose
    /// contents are guarded with it.
    const ALLOW_REPLACEMENT_OPTION: Option<&'static str> = None;
    /// Whether several resources may have one ID, because each owns only a part of the object.
    const OWNS_PART_OF_OBJECT: bool = false;
    /// Whether Delete leaves an object that the stack did not make: one that was imported, or that `create` found and
    /// gave the ID of without a write.
    const DELETES_ONLY_WHAT_IT_MADE: bool = false;
    /// Another provider's resource that must not be deleted because a program switched to this one.
    const BLOCKS_SWITCH_FROM: Option<ForeignStateGuard> = None;
    /// Inputs that an option has looked up once, and that are then held.
    const LOOKUPS: &'static [Lookup<Self::Client>] = &[];

    /// Adds to `diagnostics` what is wrong or doubtful, beyond what the fields' own declarations say. [`Stage`] tells
    /// when it is called, and with what. A failure stops the operation, and a warning is shown.
    fn validate(
        _cx: &Context<Self::Client>,
        _stage: Stage<'_, Self>,
        _diagnostics: &mut Diagnostics,
    ) -> impl Future<Output = ()> + Send {
        async {}
    }

    /// Makes the one call that brings the object into being, and gives its ID. Whatever else the inputs ask for is
    /// left to `update`, so that no failure can lose the ID.
    fn create(cx: &Context<Self::Client>, inputs: &Self) -> impl Future<Output = Result<String>> + Send;

    /// The object as it is, or nothing if the service definitely says that it is gone.
    fn read(cx: &Context<Self::Client>, id: &str) -> impl Future<Output = Result<Option<Self>>> + Send;

    /// As `read`, for an object that is reached in a way that options among the `inputs` say. An import's are null.
    fn read_with_options(
        cx: &Context<Self::Client>,
        id: &str,
        _inputs: Draft<'_, Self>,
    ) -> impl Future<Output = Result<Option<Self>>> + Send {
        Self::read(cx, id)
    }

    /// Takes the object from `observed` to `desired`, and waits for each step to end.
    fn update(
        cx: &Context<Self::Client>,
        id: &str,
        update: Update<'_, Self>,
    ) -> impl Future<Output = Result<()>> + Send;

    /// Deletes the object and waits until it is gone. Already gone is success.
    fn delete(
        cx: &Context<Self::Client>,
        id: &str,
        deletion: Deletion<'_, Self>,
    ) -> impl Future<Output = Result<()>> + Send;

    /// Waits until the object is no longer being created or changed, and fails if that left it unusable.
    fn wait_until_stable(_cx: &Context<Self::Client>, _id: &str) -> impl Future<Output = Result<()>> + Send {
        async { Ok(()) }
    }

    /// Waits until a new object does its job, where that takes more than existing.
    fn wait_until_ready(
        _cx: &Context<Self::Client>,
        _id: &str,
        _inputs: &Self,
    ) -> impl Future<Output = Result<()>> + Send {
        async { Ok(()) }
    }

    /// Where an option such as `keepMaxSize` says that an input is to stay, puts the `previous` value back into `inputs`.
    fn apply_keep_options(_previous: &Value, _inputs: &mut Value) {}

    /// Whether a creation that got this far can never succeed. The next `up` then makes the object anew.
    fn create_has_failed(&self) -> bool {
        false
    }

    /// Clears what the service reports and an imported program should not say.
    fn into_import_inputs(self) -> Self {
        self
    }
}

/// The way from checked inputs to the object that they describe.
pub enum FindBy<R: Resource> {
    /// The inputs tell the ID, and the object is read by that.
    Id(fn(&R) -> String),
    /// The service is asked for the ID, and gives none if there is no such object.
    Search(for<'a> fn(&'a Context<R::Client>, &'a R) -> FoundId<'a>),
}

type FoundId<'a> = BoxFuture<'a, Result<Option<String>>>;

/// How long operations may take when the program sets no `customTimeouts`.
#[derive(Clone, Copy)]
pub struct Timeouts {
    pub(crate) create: Duration,
    pub(crate) update: Duration,
    pub(crate) delete: Duration,
}

impl Timeouts {
    pub const fn minutes(create: u64, update: u64, delete: u64) -> Self {
        Self {
            create: Duration::from_mins(create),
            update: Duration::from_mins(update),
            delete: Duration::from_mins(delete),
        }
    }
}

/// An alias to another provider's type, there only so that Check sees that provider's inputs and stops the run.
#[derive(Clone, Copy)]
pub struct ForeignStateGuard {
    pub token: &'static str,
    /// What to do instead.
    pub advice: &'static str,
}

/// An update to carry out. Where `desired` equals `observed` there is nothing to do, however the program spells it.
pub struct Update<'a, R> {
    pub observed: &'a R,
    /// `observed` with the previewed changes made. All else is as in `observed`, whatever the program says of it.
    pub desired: &'a R,
    /// The inputs as they are: for options, and to tell what was left out.
    pub inputs: &'a R,
    /// Whether this finishes a creation. It is then called even with no changes.
    pub is_new: bool,
    /// The changes that the preview showed. `observed` has some already if an earlier run was cut short, or if
    /// someone else was quicker. Work that follows from such a change may still be to do.
    pub previewed: &'a [Change],
}

impl<R> Update<'_, R> {
    /// Whether the preview showed a change at, above or below this path.
    pub fn showed(&self, path: &Path) -> bool {
        self.previewed.iter().any(|change| change.path.overlaps(path))
    }

    /// The desired value of a part, if that part is to change.
    pub fn changed<T: PartialEq + ?Sized>(&self, part: impl Fn(&R) -> &T) -> Option<&T> {
        Some(part(self.desired)).filter(|desired| *desired != part(self.observed))
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Replacement {
    CreateFirst,
    DeleteFirst,
}
