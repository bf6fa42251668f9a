import csv
import gzip
import io
from datetime import datetime

import pytest
from openpyxl import Workbook, load_workbook

from tests.loading import by_key, loaded, named, refusal, steps

LOG = """case,activity,time
a,sit,2024-05-01T08:02
b,board café,2024-05-01T09:00
a,board,2024-05-01T08:00
a,pay,2024-05-01T08:02
"""
TRIPS = "Trip;Action;When\n1;book;02.03.2024\n1;travel;01.04.2024\n1;review;13.04.2024\n"
TRIP_COLUMNS = {"case_column": "Trip", "step_column": "Action", "order_column": "When"}


def timed(*cells):
    """A case whose steps are the places of its cells."""
    return "case;activity;time\n" + "".join(f"a;s{n};{cell}\n" for n, cell in enumerate(cells))


def workbook(**sheets):
    book = Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(saved := io.BytesIO())
    return saved.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        LOG,
        LOG.replace(",", ";"),
        LOG.replace(",", "\t"),
        LOG.replace(",", " | "),
        LOG.replace(",", ", "),
        LOG.replace("\n", "\r\n"),
        LOG.replace("\n", "\r"),
        LOG.replace("\n", "\n\n,,\n"),
        LOG.encode("utf-8-sig"),
        LOG.encode("utf-16"),
        gzip.compress(LOG.encode()),
        "Activity\nExported, by hand; in May\n\n" + LOG,
        "sep=;\n" + LOG.replace(",", ";"),
        LOG.replace("case,activity,time", "Case ID,ACTIVITY,Time_stamp"),
        LOG.replace("case,activity,time", "case:concept:name,concept:name,time:timestamp"),
        LOG + "case,activity,time\n",
    ],
)
def test_rows_are_ordered_by_time_with_ties_in_file_order_however_saved(tmp_path, content):
    assert by_key(tmp_path, "t.csv", content) == {"a": ["board", "sit", "pay"], "b": ["board café"]}


def test_a_legacy_encoding_is_named_and_not_guessed(tmp_path):
    content = LOG.encode("cp1252")
    assert "line 3" in refusal(tmp_path, "t.csv", content)
    assert "--encoding" in refusal(tmp_path, "t.csv", content)
    assert by_key(tmp_path, "t.csv", content, encoding="cp1252")["b"] == ["board café"]


def test_one_date_format_serves_the_whole_column(tmp_path):
    assert steps(tmp_path, "t.csv", TRIPS, **TRIP_COLUMNS) == [["book", "travel", "review"]]


def test_dates_are_refused_only_when_their_readings_give_different_orders(tmp_path):
    assert steps(tmp_path, "t.csv", timed("02/03/2024", "01/03/2024")) == [["s1", "s0"]]
    unclear = timed("02.03.2024", "01.04.2024")
    message = refusal(tmp_path, "t.csv", unclear)
    assert all(part in message for part in ("line 2", "02.03.2024", "--date-format"))
    assert steps(tmp_path, "t.csv", unclear, date_format="%d.%m.%Y") == [["s0", "s1"]]
    assert steps(tmp_path, "t.csv", unclear, date_format="%m.%d.%Y") == [["s1", "s0"]]


@pytest.mark.parametrize(
    ("later", "earlier"),
    [
        ("10", "2"),
        ("Step 10", "Step 2"),
        ("10,5", "9,75"),
        ("1714550520.5", "1714550520.25"),
        ("2024-05-01T08:00Z", "2024-05-01T09:00+02:00"),
        ("2024/10/1 8:00", "2024/9/30 23:00"),
        ("5/13/24 1:00 PM", "5/13/24 11:00 AM"),
        ("13.4.24", "14.3.24"),
        ("1 April 2024", "2 Mar 2024"),
        ("10:00", "9:59:59"),
        ("1:00 pm", "11:00 am"),
    ],
)
def test_other_spellings_of_order(tmp_path, later, earlier):
    assert steps(tmp_path, "t.csv", timed(later, earlier)) == [["s1", "s0"]]


@pytest.mark.parametrize(
    ("content", "right"),
    [
        ("id,step,text\n1,10,c\n1,2,b\n1,1,a", "abc"),
        (
            "case,date,time,event\n1,2024-01-02,8:00,c\n1,2024-01-01,10:00,b\n1,2024-01-01,9:00,a",
            "abc",
        ),
        ("case,order,time,event\n1,77,9:00,b\n1,77,8:00,a", "ab"),
        ("case,slot,time,event\n1,2,,b\n1,1,,a", "ab"),
        ("case,event,price\n1,a,30\n1,b,5", "ab"),
        ("case,event,lifecycle\n1,b,start\n1,a,start\n1,b,COMPLETE", "ab"),
        ("step\na\nb", "ab"),
        ("case,step,description\n1,1a,a\n1,1b,b", "ab"),
        ("case,event\n1,a\n1,b\nTotal,2", "ab"),
    ],
)
def test_the_columns_that_give_the_order(tmp_path, content, right):
    assert steps(tmp_path, "t.csv", content) == [list(right)]


def test_keys_and_texts_are_never_retyped(tmp_path):
    content = 'case,step\n007,NA\n007,1.10\n7,null\n7.0,"=1+1, ""so"""\n'
    right = {"007": ["NA", "1.10"], "7": ["null"], "7.0": ['=1+1, "so"']}
    assert by_key(tmp_path, "t.csv", content) == right


def test_one_row_for_each_sequence(tmp_path):
    content = (
        "AssignmentId,Title,WorkerId,Input.scenario,Answer.step1,Answer.step10,Answer.step2\n"
        "A1,Write steps,W,bus,wait,leave,pay\nA2,Write steps,W,tea,boil,{},\n"
    )
    assert by_key(tmp_path, "t.csv", content) == {"A1": ["wait", "pay", "leave"], "A2": ["boil"]}
    assert [row[0] for row in named(tmp_path, "t.csv", content)] == ["bus", "tea"]
    assert steps(tmp_path, "t.csv", "Q1,Q2,Age\na,b,30", step_column="q") == [["a", "b"]]


@pytest.mark.parametrize(
    ("content", "told"),
    [
        ("Reise;Was\n1;buchen", ["'Reise', 'Was'", "--step-column"]),
        (TRIPS, ["'Trip', 'Action', 'When'", "--case-column"]),
        ("case,step,was\n1,1,a\n1,2,b", ["--step-column"]),
        ("case,activity,step\n1,riding a bus,wait", ["'activity' and 'step'", "--step-column"]),
        ("id,trip,event\n1,x,a\n2,x,b\n3,x,c", ["never repeats", "--case-column"]),
        ("slot,event\n1,a\n2,b\n1,a", ["--case-column"]),
        ("case,event,wann\n1,b,2024-02-01\n1,a,2024-01-01", ["'wann'", "--order-column"]),
        ("case,event,schritt\n1,b,2\n1,a,1", ["'schritt'", "--file-order"]),
        ("Input.step1,Answer.step1,Answer.step2\na,b,c", ["several sets"]),
        ("case,event\n1,a\n1,b\n,c", ["line 4", "'case' is empty"]),
        ("case,event\n1,wash, rinse", ["line 2", "more cells"]),
        ('case,event\n1,"wash\n1,rinse', ["line 2", "quotes"]),
        ("case,event\n1,#REF!", ["line 2", "#REF!"]),
        (timed("1", ""), ["line 3", "'time' is empty"]),
        (timed("13/01/2024", "01/13/2024"), ["line 3", "01/13/2024"]),
        (timed("2024-05-01T08:00Z", "2024-05-01T09:00"), ["time zone"]),
        (timed("1.9", "1.10"), ["ambiguous"]),
    ],
)
def test_an_unclear_table_is_refused_with_the_cause(tmp_path, content, told):
    message = refusal(tmp_path, "t.csv", content)
    assert [part for part in told if part not in message] == []


def test_file_order_overrules_the_times(tmp_path):
    assert steps(tmp_path, "t.csv", timed("2", "1"), file_order=True) == [["s0", "s1"]]


def test_rows_without_a_step_are_named(tmp_path):
    [note] = loaded(tmp_path, "t.csv", "case,event\n1,a\n1,b\nTotal,").notes
    assert "line 4" in note


def test_a_workbook_keeps_its_dates_and_whole_numbers(tmp_path):
    rows = [["Log"], [], ["Case", "Event", "Time"], [1, "pay", datetime(2024, 4, 1)]]
    content = workbook(About=[["by us"]], Log=[*rows, [1.0, "board", datetime(2024, 3, 2)]])
    assert by_key(tmp_path, "t.xlsx", content) == {"1": ["board", "pay"]}
    assert "'About'" in loaded(tmp_path, "t.xlsx", content).notes[0]


def test_several_sheets_name_their_scenarios(tmp_path):
    header = ["Step 1", "Step 2"]
    content = workbook(bus=[header, ["wait", "pay"]], tea=[header, ["boil", "pour"]])
    assert named(tmp_path, "t.xlsx", content) == [("bus", "wait", "pay"), ("tea", "boil", "pour")]


def test_a_workbook_that_cannot_be_used_says_why(tmp_path):
    assert "not a readable xlsx" in refusal(tmp_path, "t.xlsx", "case,event")
    assert "'Was'" in refusal(tmp_path, "t.xlsx", workbook(Log=[["Reise", "Was"]]))


def test_a_step_header_may_end_in_a_remark(tmp_path):
    form = "Step 1,Step 1 (minutes),Step 2,Step 3 (optional)\nboil,5,pour,drink\n"
    assert steps(tmp_path, "t.csv", form) == [["boil", "pour", "drink"]]
    asked = "Step 1: what first?,Step 2: and then?\nboil,pour\n"
    assert steps(tmp_path, "t.csv", asked, step_column="Step") == [["boil", "pour"]]


def test_a_survey_tools_extra_header_rows_are_no_sequences(tmp_path):
    ids = ",".join(['"{""ImportId"":""QID1""}"'] * 3)
    survey = f"ResponseId,Q1,Q2\nResponse ID,What first?,And then?\n{ids}\nR_1,boil,pour\n"
    assert by_key(tmp_path, "t.csv", survey, step_column="Q") == {"R_1": ["boil", "pour"]}


@pytest.mark.parametrize("header", ["No.", "index", "order"])
def test_row_numbers_do_not_overrule_times_in_silence(tmp_path, header):
    log = f"{header},case,activity,time\n1,a,pay,2024-01-02\n2,a,board,2024-01-01\n"
    assert "different orders" in refusal(tmp_path, "t.csv", log)
    assert steps(tmp_path, "t.csv", log, order_column="time") == [["board", "pay"]]
    assert steps(tmp_path, "t.csv", log.replace("01-02", "01-01")) == [["pay", "board"]]


def test_times_that_may_run_past_midnight_are_asked_about(tmp_path):
    night = timed("23:50", "23:55", "00:20")
    assert "midnight" in refusal(tmp_path, "t.csv", night)
    assert steps(tmp_path, "t.csv", night, file_order=True) == [["s0", "s1", "s2"]]
    assert steps(tmp_path, "t.csv", night, date_format="%H:%M") == [["s2", "s0", "s1"]]


TEA, BUS = ["boil the water", "pour it"], ["wait in line", "pay"]


def table(*rows):
    csv.writer(text := io.StringIO()).writerows(rows)
    return text.getvalue()


def merged(rows, *ranges):
    book = load_workbook(io.BytesIO(workbook(Log=rows)))
    for cells in ranges:
        book.active.merge_cells(cells)
    book.save(saved := io.BytesIO())
    return saved.getvalue()


@pytest.mark.parametrize(
    "form",
    [
        '["{}", "{}"]',
        "['{}', '{}']",
        "['{}' '{}']",
        '{{"step10": "{1}", "step2": "{0}", "step11": ""}}',
        '[{{"step1": "{}", "step2": "{}", "age": 30}}]',
        '{{"text": ["{}", "{}"]}}',
        '[{{"n": 1, "text": "{}"}}, {{"n": 2, "text": "{}"}}]',
        "1. {}\r\n2. {}",
        "Do this:\n1) {}\n\n2) {}",
        "1. {}; 2. {}",
        "Step 1: {} Step 2: {}",
        "- {}\n- {}",
        "<ol><li>{}</li><li>{}</li></ol>",
        "{}\n{}",
        "{} | {}||",
        "{}; {}",
        "{} -> {}",
        "{} > {}",
        "{}, {}",
    ],
)
@pytest.mark.parametrize("header", ["Steps", "Answer.story"])
def test_a_cell_may_hold_all_the_steps(tmp_path, form, header):
    rows = [[key, "Write what you do", form.format(*told)] for key, told in enumerate([TEA, BUS])]
    content = table(["id", "Description", header], *rows)
    assert by_key(tmp_path, "t.csv", content) == {"0": TEA, "1": BUS}


def test_a_list_under_any_header_beats_a_prompt(tmp_path):
    rows = [[1, "Make tea", '["a", "b"]', str(told)] for told in (TEA, BUS)]
    assert steps(tmp_path, "t.csv", table(["id", "text", "tags", "antwort"], *rows)) == [TEA, BUS]


def test_separators_within_a_logs_steps_stay(tmp_path):
    content = 'case,step\n1,"File -> Open; wait"\n1,"a | b"\n'
    assert steps(tmp_path, "t.csv", content) == [["File -> Open; wait", "a | b"]]


def test_single_steps_and_prompts_are_not_stored_unasked(tmp_path):
    content = "id,steps\n1,boil / pour\n2,wait / pay\n"
    assert "--step-separator" in refusal(tmp_path, "t.csv", content)
    assert "--step-separator" in refusal(
        tmp_path, "t.csv", content, step_column="steps", case_column="id"
    )
    assert steps(tmp_path, "t.csv", content, step_separator="/") == [
        ["boil", "pour"],
        ["wait", "pay"],
    ]
    assert steps(tmp_path, "t.csv", content, single_steps=True) == [["boil / pour"], ["wait / pay"]]
    for first, second in ("Tell us", "Tell us"), ("What first?", "And then?"):
        content = f"user,text,said\n1,{first},a\n1,{second},b\n2,{first},c\n2,{second},d"
        assert "--step-column" in refusal(tmp_path, "t.csv", content)
        assert steps(tmp_path, "t.csv", content, step_column="said") == [["a", "b"], ["c", "d"]]


@pytest.mark.parametrize(
    "content",
    [
        "scenario,id,step\ntea,1,a\n,,b\n,2,c\n,,d\nbus,1,e\n,,f",
        "scenario,id,step\ntea,1,a\n,1,b\n,2,c\n,2,d\nbus,1,e\n,1,f",
        "scenario,id,step\ntea,1,a\ntea,,b\ntea,2,c\ntea,,d\nbus,3,e\nbus,,f",
        "scenario,id,step\ntea,1,\n,,a\n,,b\ntea,2,\n,,c\n,,d\nbus,3,\n,,e\n,,f",
        "scenario,step,expected\ntea,a,ok\n,b,ok\ntea,c,ok\n,d,ok\nbus,e,ok\n,f,ok",
        "scenario,worker,steps\ntea,1,a;b\ntea,2,c;d\nbus,1,e;f",
        "scenario,step 1,step 2\ntea,a,b\nScenario,Step 1,Step 2\ntea,c,d\nbus,e,f",
        "scenario,step 1,step 2\ntea,a,b\n,c,d\nbus,e,f",
        "scenario,Step 1,Step 2,scenario,Step 1,Step 2\ntea,a,b,,,\ntea,c,d,,,\n,,,bus,e,f",
        "scenario,Step 1,Step 2,Step 1.1,Step 2.1\ntea,a,b,,\ntea,c,d,,\nbus,,,e,f",
        "scenario,Step 1,Step 2,Step 3\ntea,a,b,-99\ntea,c,−99,d\nbus,e,f,NA",
    ],
)
def test_tables_as_people_lay_them_out(tmp_path, content):
    assert named(tmp_path, "t.csv", content) == [("tea", *"ab"), ("tea", *"cd"), ("bus", *"ef")]


@pytest.mark.parametrize(
    ("content", "told"),
    [
        ("scenario,step 1,step 2\ntea,a,b\ntea,c,d\n,e,f", "line 4: 'scenario' is empty"),
        ("scenario,id,step\ntea,1,a\ntea,1,b\n,2,c", "line 4: 'scenario' is empty"),
        ("scenario,id,step\ntea,1,a\n,,b\nbus,,c", "line 4: 'id' is empty"),
        ('id,step,time\n1,"a,1\n1,b,2\n1,c 2",3\n1,d,4', "swallows"),
        ("id,step\n1,a\n1,#SPILL!", "#SPILL!"),
        ("id,step\n1,a\n1,#WERT!", "#WERT!"),
        ("id,step\n#N/A,a\n#N/A,b", "#N/A"),
        ("id,step,step\n1,a,b", "Rename"),
    ],
)
def test_gaps_and_damage_are_refused(tmp_path, content, told):
    assert told in refusal(tmp_path, "t.csv", content)


def test_a_row_that_fills_two_sections_names_options_that_work(tmp_path):
    content = "Step 1,Step 2,Step 1,Step 2\na,b,c,d"
    assert "--sections" in refusal(tmp_path, "t.csv", content)
    assert steps(tmp_path, "t.csv", content, sections="parts") == [list("abcd")]
    assert steps(tmp_path, "t.csv", content, sections="sequences") == [list("ab"), list("cd")]


@pytest.mark.parametrize(
    "questions",
    [
        "開始日,回答ID,最初は,次は",
        "Date de début,ID de réponse,Première étape,Ensuite",
        ",,Texte,Texte",
    ],
)
def test_a_row_of_questions_is_known_in_any_language(tmp_path, questions):
    content = f"StartDate,ResponseId,Step1,Step2\n{questions}\n2024-03-05 10:00,R_1,a,b"
    assert by_key(tmp_path, "t.csv", content) == {"R_1": ["a", "b"]}


def test_a_first_answer_with_one_odd_cell_is_no_row_of_questions(tmp_path):
    assert len(steps(tmp_path, "t.csv", "age,Step1,Step2\nprivate,a,b\n30,c,d")) == 2


@pytest.mark.parametrize("header", ["status", "Event", "lifecycle:state", "Phase"])
@pytest.mark.parametrize(
    ("start", "end", "skip"),
    [
        ("START", "END", "Skipped"),
        ("Open.Running", "Closed.Completed", "Closed.Cancelled.Obsolete"),
    ],
)
def test_a_lifecycle_is_known_by_its_values(tmp_path, header, start, end, skip):
    rows = [(1, "a", start), (1, "a", end), (1, "x", skip), (1, "b", start), (1, "b", end)]
    assert steps(tmp_path, "t.csv", table(["case", "activity", header], *rows)) == [["a", "b"]]


def test_the_status_of_a_whole_case_is_no_lifecycle(tmp_path):
    content = "case,activity,status\n1,a,cancelled\n1,b,cancelled\n2,c,open\n2,c,open"
    assert steps(tmp_path, "t.csv", content) == [["a", "b"], ["c", "c"]]


def test_a_time_that_marks_a_skipped_step_names_an_option_that_works(tmp_path):
    assert "--missing=-1" in refusal(tmp_path, "t.csv", timed("2", "-1", "1"))
    assert steps(tmp_path, "t.csv", timed("2", "-1.0", "1"), missing="-1") == [["s2", "s0"]]
    assert steps(tmp_path, "t.csv", timed("2", "-1", "-5")) == [["s2", "s1", "s0"]]


def test_a_step_that_spans_merged_rows_is_one_step(tmp_path):
    rows = [
        ["My tests"],
        ["id", "step", "expected"],
        [1, "a", "x"],
        [None, None, "y"],
        [None, "b", "z"],
    ]
    assert steps(tmp_path, "t.xlsx", merged(rows, "A1:C1", "A3:A5", "B3:B4")) == [["a", "b"]]


def test_an_unsaved_formula_matters_only_in_a_column_that_is_used(tmp_path):
    content = workbook(Log=[["id", "step", "length"], [1, "a", "=LEN(B2)"], [1, "b", "=LEN(B3)"]])
    assert steps(tmp_path, "t.xlsx", content) == [["a", "b"]]
    assert "C2" in refusal(tmp_path, "t.xlsx", content, order_column="length")


def test_a_refusal_names_the_sheet_that_matters(tmp_path):
    log = [["Reise", "Was"], *([1, f"s{n}"] for n in range(9))]
    content = workbook(About=[["Name", "Description"], ["Reise", "the trip"]], Daten=log)
    assert "sheet 'Daten'" in refusal(tmp_path, "t.xlsx", content)
    content = workbook(
        About=[["Name", "Description"], ["id", "a trip"]], Log=[["step"], ["a"], ["b"]]
    )
    assert "--sheet" in refusal(tmp_path, "t.xlsx", content)
    assert steps(tmp_path, "t.xlsx", content, sheet="log") == [["a", "b"]]


@pytest.mark.parametrize(
    ("content", "right"),
    [
        ("case,step,typ\n1,a,Beginn\n1,a,Ende\n1,b,Beginn\n1,b,Ende", "ab"),
        ("case,step\n1,a+start\n1,a+complete\n1,b+complete", "ab"),
        ("case,step,skipped\n1,a,false\n1,x,true\n1,a,false", "aa"),
        ("case,step,result\n1,a,ok\n1,x,skipped\n1,b,passed", "ab"),
        ("case,step,result\n1,a,failed\n1,a,ok\n1,b,ok", "aab"),
        ("ResponseId,Step1,Step2\nAntwort-ID,Erstens,Zweitens\nR_1,a,b", "ab"),
    ],
)
def test_only_what_happened_is_a_step(tmp_path, content, right):
    assert steps(tmp_path, "t.csv", content) == [list(right)]


def test_directions_in_prose_are_split_into_sentences(tmp_path):
    content = 'title,directions\ntea,"Boil water, slowly. Pour it."'
    assert named(tmp_path, "t.csv", content) == [("tea", "Boil water, slowly.", "Pour it.")]


def test_an_answer_of_one_step_may_stand_among_json_cells(tmp_path):
    rows = [[1, 7, '{"text": ["boil", "pour"]}'], [2, 7, "wait"]]
    content = table(["annotation_id", "id", "text"], *rows)
    assert by_key(tmp_path, "t.csv", content) == {"1": ["boil", "pour"], "2": ["wait"]}


@pytest.mark.parametrize("header", ["Steps (Step)", "Step Action", "Step"])
def test_a_title_on_a_groups_first_row_names_its_scenario(tmp_path, header):
    content = f"ID,Title,{header},Expected\nC1,tea,a,ok\n,,b,ok\nC2,bus,c,ok\n,,d,ok"
    assert named(tmp_path, "t.csv", content) == [("tea", *"ab"), ("bus", *"cd")]


def test_a_tickets_changing_status_is_no_lifecycle(tmp_path):
    content = "case,activity,status\n1,a,open\n1,b,in progress\n1,b,in progress\n1,c,cancelled"
    assert steps(tmp_path, "t.csv", content) == [list("abbc")]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (
            "mturk.csv",
            "AssignmentId,AssignmentStatus,Input.scenario,Answer.step1,Answer.step2\n"
            "a,Rejected,tea,asdf,qwer\nb,Submitted,,boil,pour\n",
        ),
        ("tea.csv", "Participant id,Status,steps\na,REJECTED,asdf|qwer\nb,APPROVED,boil|pour\n"),
        (
            "tea.csv",
            "AssignmentId,AssignmentStatus,step\na,Rejected,asdf\n,,qwer\nb,Approved,boil\n,,pour",
        ),
        (
            "tea.jsonl",
            '{"AssignmentStatus": "Rejected", "steps": ["asdf", "qwer"]}\n'
            '{"AssignmentStatus": "Approved", "steps": ["boil", "pour"]}',
        ),
    ],
)
def test_rejected_crowd_work_is_left_out_and_named(tmp_path, name, content):
    assert named(tmp_path, name, content) == [("tea", "boil", "pour")]
    assert any("rejected" in note for note in loaded(tmp_path, name, content).notes)


@pytest.mark.parametrize(
    "content",
    [
        "case,worker id,activity,status\n1,w,apply,Rejected\n1,w,assess,Rejected\n",
        "id,status,steps\n1,Rejected,apply|assess\n",
    ],
)
def test_a_case_that_ended_in_rejection_is_kept(tmp_path, content):
    assert steps(tmp_path, "loans.csv", content) == [["apply", "assess"]]


@pytest.mark.parametrize("first", ["board", '"board"'])
def test_untidy_rows_far_down_a_long_table_are_read_as_near_its_top(tmp_path, first):
    rows = [f"{n},{step}\r\n" for n in range(2000) for step in ("board", "pay")]
    rows[0] = f"0,{first}\r\n"
    rows[1501] = " 750 , pay ,,\r\n\r\n"
    rows[2601] += "case,activity\r\n"
    table = "case,activity\r\n" + "".join(rows)
    assert by_key(tmp_path, "a.csv", table) == {str(n): ["board", "pay"] for n in range(2000)}
    # The short row makes up for the long one's extra cell.
    uneven = table.replace("1700,board\r\n1700,pay", "1700,board,1700\r\npay")
    assert "line 3404 has more cells" in refusal(tmp_path, "a.csv", uneven)
