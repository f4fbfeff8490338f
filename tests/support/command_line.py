"""What the `till` command would accept, without running it."""

import re

import click
from django.core.management import get_commands, load_command_class

from stack.cli import till
from stack.management import ManagementCommand


def parser_of(name):
    return load_command_class(get_commands()[name], name).create_parser("till", name)


def faults_in(words):
    """The job or the options among these words, which follow `till`, that do not exist."""
    context = click.Context(till, **till.context_settings)
    name, command = words[0], till
    if not name.startswith("-"):
        try:
            command = till.get_command(context, name)
        except click.NoSuchCommand:
            return [name]
    if command.context_settings.get("ignore_unknown_options"):  # They are another program's.
        return []
    if isinstance(command, ManagementCommand):
        known = {each for action in parser_of(name)._actions for each in action.option_strings}
    else:
        known = {each for parameter in command.get_params(context) for each in parameter.opts}
    options = (re.match(r"\[?(--[\w-]+|-[a-zA-Z])", word) for word in words)
    return [option[1] for option in options if option and option[1] not in known]
