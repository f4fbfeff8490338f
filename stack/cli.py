"""`till` itself: it finds the command that was asked for, and loads only that one."""

import os
from pkgutil import resolve_name

import click

from stack import console, management
from stack.catalogue import COMMANDS, SUBJECTS
from stack.home import SOURCE
from stack.version import version


class Catalogue(click.Group):
    def invoke(self, ctx: click.Context) -> None:
        with console.command():  # Inside click, which would end with 1 after Ctrl-C.
            super().invoke(ctx)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        entry = COMMANDS.get(cmd_name)
        if entry and entry.path:
            command: click.Command = resolve_name(entry.path)
            return command
        if own := super().get_command(ctx, cmd_name):
            return own
        if entry or cmd_name in management.names():
            return management.command(cmd_name)
        known = {*COMMANDS, *self.commands, *management.names()}
        raise click.NoSuchCommand(cmd_name, possibilities=known, ctx=ctx)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, COMMANDS))
        for subject, entries in SUBJECTS.items():
            with formatter.section(subject):
                formatter.write_dl(
                    [(name.ljust(width), entry.summary) for name, entry in entries.items()]
                )


@click.group(
    cls=Catalogue,
    invoke_without_command=True,
    subcommand_metavar="COMMAND [ARGUMENTS]...",
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True},
    epilog="`till COMMAND --help` explains a command. Django's other management commands work "
    "too, and `till help` lists them.",
)
@click.version_option(version(), message="till %(version)s")
@click.pass_context
def till(context: click.Context) -> None:
    """A self-hosted payment backend for shops that take cards at a counter.

    A command works on the data folder that TILL_HOME names, or else on ~/.till/data.
    """
    if context.invoked_subcommand is None:
        click.echo(context.get_help())


@till.command("help")
@click.argument("command", required=False)
@click.option("--commands", is_flag=True, help="Print only the names, one to a line.")
@click.pass_context
def help_command(context: click.Context, command: str | None, commands: bool) -> None:
    """Explain COMMAND, or list every command and Django's other management commands."""
    if command:
        till.main([command, "--help"], prog_name="till")
    elif commands:
        click.echo("\n".join(sorted({*COMMANDS, *management.names()})))
    else:
        formatter = context.make_formatter()
        with formatter.section("Django's other commands"):
            formatter.write_text(", ".join(sorted(management.names() - COMMANDS.keys())))
        click.echo(f"{context.find_root().get_help()}\n\n{formatter.getvalue()}", nl=False)


@till.command("version")
def version_command() -> None:
    """Print Till's version."""
    till.main(["--version"], prog_name="till")


def main() -> None:
    os.environ["PYTHONPATH"] = str(SOURCE)  # For every process that this one starts or becomes.
    till.main(prog_name="till")
