//! `held demo`
#[derive(clap::Args)]
pub(crate) struct Demo {}
impl Demo {
    pub fn run(self, _: &crate::Common) -> held::Result<()> {
        Ok(())
    }
}
