"""The `till` command: it finds the job that was asked for, and loads only that one."""

import os
from pkgutil import resolve_name

import click

from stack import console, management
from stack.catalogue import JOBS, SUBJECTS
from stack.home import SOURCE
from stack.version import version


class Jobs(click.Group):
    def invoke(self, ctx: click.Context) -> None:
        with console.command():  # Inside click, which would end with 1 after Ctrl-C.
            super().invoke(ctx)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        job = JOBS.get(cmd_name)
        if job and job.command:
            command: click.Command = resolve_name(job.command)
            return command
        if own := super().get_command(ctx, cmd_name):
            return own
        if job or cmd_name in management.names():
            return management.command(cmd_name)
        known = {*JOBS, *self.commands, *management.names()}
        raise click.NoSuchCommand(cmd_name, possibilities=known, ctx=ctx)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, JOBS))
        for subject, jobs in SUBJECTS.items():
            with formatter.section(subject):
                formatter.write_dl([(name.ljust(width), job.summary) for name, job in jobs.items()])


@click.group(
    cls=Jobs,
    invoke_without_command=True,
    subcommand_metavar="JOB [ARGUMENTS]...",
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True},
    epilog="`till JOB --help` explains a job. Django's other management commands work too, and "
    "`till help` lists them.",
)
@click.version_option(version(), message="till %(version)s")
@click.pass_context
def till(context: click.Context) -> None:
    """A self-hosted payment backend for shops that take cards at a counter.

    A job works on the data folder that TILL_HOME names, or else on ~/.till/data.
    """
    if context.invoked_subcommand is None:
        click.echo(context.get_help())


@till.command("help")
@click.argument("job", required=False)
@click.option("--commands", is_flag=True, help="Print only the names, one to a line.")
@click.pass_context
def help_job(context: click.Context, job: str | None, commands: bool) -> None:
    """Explain JOB, or list every job and Django's other management commands."""
    if job:
        till.main([job, "--help"], prog_name="till")
    elif commands:
        click.echo("\n".join(sorted({*JOBS, *management.names()})))
    else:
        formatter = context.make_formatter()
        with formatter.section("Django's other commands"):
            formatter.write_text(", ".join(sorted(management.names() - JOBS.keys())))
        click.echo(f"{context.find_root().get_help()}\n\n{formatter.getvalue()}", nl=False)


@till.command("version")
def version_job() -> None:
    """Print Till's version."""
    till.main(["--version"], prog_name="till")


def main() -> None:
    os.environ["PYTHONPATH"] = str(SOURCE)  # For every process that this one starts or becomes.
    till.main(prog_name="till")
