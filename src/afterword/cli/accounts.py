"""`afterword token` and `afterword user`. Whoever can run them has the database, so they ask for no login."""

import sys
from datetime import UTC, datetime
from typing import Annotated

import typer

from afterword.cli.options import current_home
from afterword.domain.scopes import Scope

token = typer.Typer(help="Create, list and revoke API tokens.", no_args_is_help=True)
user = typer.Typer(help="Add, list, change and remove accounts.", no_args_is_help=True)

Login = Annotated[str, typer.Argument(metavar="LOGIN", help="Usually an email address.")]


@token.command("create")
def create_token(
    name: Annotated[str, typer.Argument(metavar="NAME", help="What will use it.")],
    scope: Annotated[
        Scope, typer.Option(case_sensitive=False, help="ingest sends meetings and reads nothing.")
    ] = Scope.FULL,
    login: Annotated[
        str | None,
        typer.Option("--user", metavar="LOGIN", help="Act as this person, not as an administrator."),
    ] = None,
    days: Annotated[
        int | None, typer.Option(min=1, max=36_500, help="Let it expire after this long.")
    ] = None,
) -> None:
    """Print a new token. It cannot be shown again."""
    from afterword.meetings.people import accounts, tokens

    home = current_home()
    user_id = accounts.find_user(home, login).id if login is not None else None
    print(tokens.create_token(home, name, scope, user_id=user_id, days=days))


@token.command("list")
def list_tokens() -> None:
    """Show the tokens that work, without their secrets."""
    from afterword.meetings.people import access, tokens

    _show_rows(
        ("ID", "NAME", "SCOPE", "USER", "CREATED", "EXPIRES"),
        [
            (one.id, one.name, one.scope, one.login or "-", _day(one.created_ms), _day(one.expires_ms))
            for one in tokens.list_tokens(current_home(), access.OPERATOR)
        ],
    )


@token.command("revoke")
def revoke_token(
    token_id: Annotated[str, typer.Argument(metavar="ID", help="As `token list` shows it.")],
) -> None:
    """Stop a token from working, at once."""
    from afterword.meetings.people import access, tokens

    tokens.revoke_token(current_home(), access.OPERATOR, token_id)
    print(f"{token_id}: revoked")


@user.command("add")
def add_user(
    login: Login,
    name: Annotated[str, typer.Option(help="As others will see it.", show_default=False)] = "",
    admin: Annotated[bool, typer.Option("--admin", help="Sees every meeting, and manages accounts.")] = False,
) -> None:
    """Add an account. The password is asked for, or read from standard input."""
    from afterword.meetings.people import accounts

    print(f"{accounts.create_user(current_home(), login, _password(), name=name, admin=admin).login}: added")


@user.command("list")
def list_users() -> None:
    """Show the accounts."""
    from afterword.meetings.people import accounts

    _show_rows(
        ("LOGIN", "NAME", "ROLE", "CREATED"),
        [
            (one.login, one.name, "administrator" if one.admin else "user", _day(one.created_ms))
            for one in accounts.list_users(current_home())
        ],
    )


@user.command("password")
def set_password(login: Login) -> None:
    """Set a new password, and sign that person out everywhere."""
    from afterword.meetings.people import accounts

    home = current_home()
    accounts.set_password(home, accounts.find_user(home, login).id, _password())
    print(f"{login}: password changed")


@user.command("remove")
def remove_user(login: Login) -> None:
    """Remove an account and its tokens. Its meetings stay, for administrators."""
    from afterword.meetings.people import accounts

    home = current_home()
    accounts.delete_user(home, accounts.find_user(home, login).id)
    print(f"{login}: removed")


def _password() -> str:
    if sys.stdin.isatty():
        return str(typer.prompt("Password", hide_input=True, confirmation_prompt=True))
    return sys.stdin.readline().rstrip("\r\n")


def _day(ms: int | None) -> str:
    return "-" if ms is None else f"{datetime.fromtimestamp(ms / 1000, UTC).astimezone():%Y-%m-%d}"


def _show_rows(heading: tuple[str, ...], rows: list[tuple[str, ...]]) -> None:
    from rich.console import Console
    from rich.table import Table

    table = Table(*heading, box=None, pad_edge=False)
    for row in rows:
        table.add_row(*row)
    Console(markup=False, emoji=False, highlight=False, width=None if sys.stdout.isatty() else 1000).print(
        table
    )
