"""The headings of rosters, platforms' grade sheets and files of times, in English and Chinese."""

import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from llmlabs.submission.records import Alias, Claim
from llmlabs.submission.table import Row, Table, heading_key, read_table

Field = Literal[
    "id", "login", "sis", "canvas", "moodle", "name", "first", "last", "email", "repository",
    "lab", "time", "date",
]  # fmt: skip

# Where a sheet has several headings for one field, the earliest here is used.
_HEADINGS: dict[Field, str] = {
    "id": "student id, student number, student no, id number, 学号, 学生学号, 学生编号, 学生id,"
    " 学籍号, 學號, 学工号, sid, id, id号, user id, matriculation number, 编号",
    "login": "sis login id, sis 登录 id, username, login, login id, netid,"
    " 用户名, 账号, 帐号, 登录名",
    "sis": "sis user id, sis 用户 id, sis id",
    "canvas": "canvas id, canvas user id",
    "moodle": "identifier, 标识符, 识别码, 标识",
    "name": "name, full name, student name, 姓名, 学生姓名, 全名, 名字, student, 学生",
    "first": "first name, given name, 名, 名字",
    "last": "last name, surname, family name, 姓, 姓氏",
    "email": "email, email address, mail, student email, 邮箱, 电子邮箱, 电子邮件, 电子邮件地址,"
    " 邮件地址, 邮箱地址, email地址, 邮件",
    "repository": "repository, repo, repository url, repo url, git, git url, git repository,"
    " student repository url, 仓库, 代码仓库, 仓库地址, git仓库, 代码库",
    "lab": "lab, assignment, 实验, 作业, 实验名称, 作业名称",
    "time": "last modified submission, 最后修改提交, 最后修改作业, 最近修改提交, 最后修改时间提交,"
    " submitted, submitted at, submitted on, submission time, time submitted, timestamp, datetime,"
    " date time, time, 提交时间, 上交时间, 时间",
    "date": "submission date, date submitted, date, 提交日期, 日期",
}
_KEYS = {field: [heading_key(h) for h in listed.split(",")] for field, listed in _HEADINGS.items()}
_NOT_STUDENTS = {
    "pointspossible", "manualposting", "muted", "studentteststudent", "studenttest", "teststudent",
    "满分", "可能的分数", "total", "合计", "总计",
}  # fmt: skip


class Sheet:
    """A table whose rows are about students."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self.columns = find_columns(table.headings)

    @classmethod
    def read(cls, path: Path, fields: list[set[Field]], wanted: str) -> "Sheet":
        """Read a file whose header has at least one field from each of these sets."""

        def is_header(row: Row) -> bool:
            return all(choices & find_columns(row).keys() for choices in fields)

        return cls(read_table(path, is_header, wanted))

    @property
    def is_platforms(self) -> bool:
        return bool(self.columns.keys() & {"sis", "moodle"})

    def rows(self) -> Iterator[tuple[int, Claim, dict[Field, str]]]:
        """Each student's row: its index, who it is about, and its cells by field."""
        width = len(self.table.headings)
        for index, row in self.table.body():
            if row[0].startswith(("#", "```")) and not any(row[1:]):
                continue
            if any(row[width:]):
                raise self.table.fault(
                    index, "more cells than headings. Put a name that holds a comma in quotes."
                )
            cells = {field: _plain(row[column]) for field, column in self.columns.items()}
            claim = self._claim(index, cells)
            is_label = heading_key(row[0]) in _NOT_STUDENTS
            if is_label and ("sis" in cells or not (claim.id and claim.name)):
                continue
            if claim != Claim() or any(cells.values()):
                yield index, claim, cells

    def _claim(self, index: int, cells: dict[Field, str]) -> Claim:
        typed = cells.get("id") or cells.get("sis") or cells.get("login", "")
        student_id = unicodedata.normalize("NFKC", typed)  # A Chinese keyboard may type ００７.
        if re.fullmatch(r"\d[.,]\d+E\+\d+", student_id, re.IGNORECASE):
            raise self.table.fault(
                index,
                f"a spreadsheet has rounded the id to {student_id}. Format that column as text,"
                " and enter the ids again.",
            )
        aliases = [
            Alias(kind, value) for kind in ("canvas", "login", "sis") if (value := cells.get(kind))
        ]
        if participant := re.search(r"\d+", cells.get("moodle", "")):
            aliases.append(Alias("moodle", participant[0]))
        first, last = cells.get("first", ""), cells.get("last", "")
        is_chinese = re.fullmatch("[\u3400-\u9fff]+", last + first)
        name = cells.get("name") or (last + first if is_chinese else f"{first} {last}")
        return Claim(
            id=student_id,
            name=" ".join(name.split()),
            email=email if "@" in (email := cells.get("email", "")) else "",
            aliases=tuple(aliases),
        )


def find_columns(headings: Row) -> dict[Field, int]:
    """Which column holds each field. `学号 (ID)` and `Email (school)` are understood too."""
    keys = [heading_key(heading) for heading in headings]
    # Canvas heads an assignment `Git (123)`, which is no repository.
    short = [heading_key(re.split(r"[(（/\n](?!\d)", heading)[0]) for heading in headings]
    columns: dict[Field, int] = {}
    for field, known in _KEYS.items():
        for names in (keys, short):
            if found := [names.index(key) for key in known if key in names]:
                columns.setdefault(field, found[0])
    if {"sisloginid", "sisuserid", "sis登录id", "sis用户id"} & set(keys):
        # In Canvas's gradebook, `ID` is Canvas's own.
        columns.setdefault("sis", columns.get("login", 0))
        if "id" in keys:
            columns["canvas"] = keys.index("id")
        columns.pop("id", None)
    elif "moodle" in columns and not {"status", "状态", "grade", "成绩"} & set(keys):
        columns.setdefault("id", columns.pop("moodle"))
    if "last" in columns and columns.get("name") == columns.get("first"):
        columns.pop("name", None)
    if not columns.keys() & {"id", "login", "sis", "canvas", "moodle", "email"}:
        # With nothing else to go by, a column `student` holds ids.
        for key in {"student", "学生"} & set(keys):
            columns["id"] = keys.index(key)
            if columns["name"] == columns["id"]:
                del columns["name"]
    return columns


def _plain(cell: str) -> str:
    """Without what people add to make a spreadsheet keep leading zeros: `'007` and `="007"`."""
    return re.sub(r"""^(?:'(\d+)|="(.*)")$""", r"\1\2", cell)
