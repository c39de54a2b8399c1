"""Labels from tables, sidecar files and names."""

import csv
import io
import shutil
from pathlib import Path

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from course_utils.errors import InputError
from course_utils.folders import MAX_LABEL_LENGTH, list_image_paths, read_directory_labels
from course_utils.label_tables import read_table, split_records, write_table

INPUTS = Path(__file__).parent / "inputs"
DIRECTORIES = INPUTS / "misread" / "folders"
SIX_LABELS = ["3cmgnpn", "yKw8bw62", "cp4V", "wVA0SQS0", "1gbex6", "9T5A34"]


def get_labels(directory):
    labels, errors, _ = read_directory_labels(directory)
    assert not errors and all(Path(path).exists() for path in labels)
    return {Path(path).relative_to(directory).as_posix(): text for path, text in labels.items()}


def create_files(directory, names=(), contents=None):
    for name, content in (dict.fromkeys(names, "") | (contents or {})).items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return directory


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        *[(name, SIX_LABELS) for name in ("hf", "train_csv", "easyocr", "nfd_sub", "zero_width")],
        ("classes_and_one", [*SIX_LABELS, "3cmgnpn"]),
        ("sub_unlisted", SIX_LABELS[:2]),
        ("avif", ["92AR5", "K7T4H"]),
        ("browser_duplicates", ["cp4V", "cp4V"]),
        ("quotes", ['"Yes" he said', '"An open quote', '5" nails']),
        ("hyphens", [path.stem for path in (DIRECTORIES / "hyphens").iterdir()]),
        ("../../labels_in_names", ["0042", "b7x4m", "b7x4m", "gg88", "wm3n5c2"]),
        ("../../labels_in_table", ["00123", "NA", "1e5", "$a$b", "=2+2", "é4ñ7"]),
    ],
)
def test_sample_directories(name, expected):
    assert sorted(get_labels(DIRECTORIES / name).values()) == sorted(expected)


@pytest.mark.parametrize(
    "expected",
    [
        {"11-5=_25.png": "11-5=", "3+4=_26.png": "3+4="},
        {"11-5.png": "11-5", "7-2.png": "7-2", "9-1.png": "9-1"},
        {"ab-0.png": "ab", "cd-1.png": "cd", "ef-2.png": "ef"},
        {"ab.png": "ab", "ab 2.png": "ab", "ab - Copy (2).png": "ab", "ab copy.png": "ab"},
        {"HELLO WORLD.png": "HELLO WORLD", "Route 66.jpg": "Route 66", "55.73.png": "55.73"},
        {"train/48213.png": "48213", "train/90021.png": "90021", "test/17.png": "17"},
        {"7/48213.png": "7", "3/90021.png": "3"},
        {f"{digit}.png": str(digit) for digit in range(10)},
        {"e\u03014.png": "é4"},
        {"yes/IMG_2041.jpg": "yes", "yes/IMG_7.jpg": "yes", "no/IMG_315.jpg": "no"},
        {f"{number}_{copy}.png": str(number) for number in range(8, 14) for copy in "ab"},
    ],
)
def test_labels_in_names(tmp_path, expected):
    assert get_labels(create_files(tmp_path, expected)) == expected


def test_a_removed_suffix_is_reported(tmp_path):
    origin = read_directory_labels(create_files(tmp_path, ["a_b.png", "c.png"])).origin
    assert "in 1 of them (a_b.png gives 'a')" in origin


@pytest.mark.parametrize(
    ("name", "table"),
    [
        ("labels.csv", "file,text\na.png,007\n"),
        ("labels.csv", "file\ttext\r\na.png\t007"),
        ("labels.csv", "file,text\ra.png,007\r"),
        ("labels.csv", 'sep=;\n"File name";"Label"\n"a.png";"007"\n'),
        ("labels.csv", "A title, with a comma\n\n,Text ,note,FILE\n1, 007 ,x,a.png,,\n,,,\n"),
        ("labels.csv", "file,text\na.png,007\nfile,text\na.png,007\n"),
        ("labels.csv", 'file,text,note\n.\\a.png,007,"two\nlines"\n'),
        ("labels.csv", "file,text\n\u200bA.PNG,\u2066007\u2069\xa0\n"),
        ("LABELS.CSV", "a.png,007\n"),
        ("labels (1).csv", '007;"a.png"\n'),
        ("labels.csv.txt", "id,label\na,007\n"),
        ("answers.tsv", "path\ttranscription\nC:\\data\\a.png\t007\n"),
        ("written_name.csv", "FILENAME,IDENTITY\na.png,007\n"),
        ("gt.txt", '\ufeffa.png, "007"\n'),
        ("rec_gt_train.txt", "a.png 007\n"),
        ("metadata.jsonl", '{"file_name": "a.png", "text": "007"}\n'),
        ("labels.json", '{"a.png": "007"}'),
    ],
)
def test_forms_of_one_table(tmp_path, name, table):
    actual = read_directory_labels(create_files(tmp_path, ["a.png"], {name: table}))
    assert actual == ({str(tmp_path / "a.png"): "007"}, [], name)


@pytest.mark.parametrize(
    ("contents", "expected"),
    [
        ({"labels.csv": "filename,words\na.png,x, y\n"}, {"a.png": "x, y"}),
        ({"gt.txt": "a.png x y\nb c.png z\n"}, {"a.png": "x y", "b c.png": "z"}),
        ({"labels.csv": 'file,text\na.png,"x\nb.png,5"\n'}, {"a.png": '"x', "b.png": '5"'}),
        ({"labels.csv": "file,text\na.png,x\n"}, {"images/a.png": "x"}),
        ({"labels.csv": "a.png,x\n", "notes.csv": "a.png,y\n", "a.txt": "z"}, {"a.png": "x"}),
        (
            {f"{split}/metadata.csv": f"file_name,text\n1.png,{split}" for split in ("a", "b")},
            {"a/1.png": "a", "b/1.png": "b"},
        ),
        (
            {"p/1.gt.txt": "x\n", "p/1.txt": "y", "q/1.gt.txt": "z"},
            {"p/1.bin.png": "x", "q/1.png": "z"},
        ),
        ({"a.txt": "x", "b.jpg.txt": "y", "README.txt": "z"}, {"a.png": "x", "b.jpg": "y"}),
        ({"a.one.txt": "x", "a.two.txt": "y"}, {"a.one.png": "x", "a.two.png": "y"}),
        ({"labels/a.txt": "x"}, {"images/a.png": "x"}),
        ({"a.txt": "می\u200cرود"}, {"a.png": "می\u200cرود"}),
    ],
)
def test_published_layouts(tmp_path, contents, expected):
    assert get_labels(create_files(tmp_path, expected, contents)) == expected


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        ({"labels.csv": "file,text\na.png,é".encode("cp1252")}, "labels.csv: not UTF-8"),
        ({"list.txt": "a.png\tx\nb.png\ty".encode("utf-16")}, "list.txt: not UTF-8"),
        ({"labels.csv": ""}, "no row names the columns"),
        ({"labels.csv": "image,width\na.png,200"}, "no row names the columns"),
        ({"answers.txt": "x\ny\nz\n"}, "answers.txt: no row names the columns"),
        ({"labels.csv": "file,text\n"}, "lists no images"),
        ({"labels.csv": "file,text,text\na.png,x,y\n"}, "line 1: two columns"),
        ({"labels.csv": "file,text\n\na.png,1,5\n"}, "line 3: has more cells"),
        ({"labels.csv": "a.png,200,x\n"}, "line 1: has more cells"),
        ({"test.csv": "a.png,x", "train.csv": "b.png,y"}, "test.csv and train.csv"),
        ({"out.csv": "file,text,confidence\na.png,x,0.9"}, "out.csv: holds predictions"),
        ({"a.json": '{"shapes": []}'}, "a.json: no row names the columns"),
        ({"a.xml": ""}, "a.xml: if this holds labels"),
        ({"a.box": ""}, "a.box: if this holds labels"),
        ({"labels.pkl": ""}, "labels.pkl: if this holds labels"),
        ({"../labels.csv": "images/a.png,x"}, "labels.csv: lists these images"),
        ({"../images.csv": "a.png,x"}, "images.csv: lists these images"),
        ({"Book1.xlsx": ""}, "Book1.xlsx: if this holds labels"),
    ],
)
def test_names_are_not_labels_while_another_source_is_unread(tmp_path, contents, message):
    directory = create_files(tmp_path / "images", ["a.png", "b.png", "c.png"], contents)
    with pytest.raises(InputError, match=message):
        read_directory_labels(directory)


def test_unrelated_files_do_not_block_names(tmp_path):
    contents = {"README.txt": "x", "a.xmp": "", "../labels.csv": "z.png,x"}
    contents["../images.csv"] = "file,text,confidence\na.png,x,0.9"
    assert get_labels(create_files(tmp_path / "images", ["a.png"], contents)) == {"a.png": "a"}


@pytest.mark.parametrize("pattern", ["{:06}.png", "img{}.png", "scan_{}.jpg", "{}_cp4V.png"])
def test_serial_numbers_are_not_labels(tmp_path, pattern):
    with pytest.raises(InputError, match="serial numbers"):
        read_directory_labels(create_files(tmp_path, map(pattern.format, range(12))))


def test_the_names_of_splits_are_not_labels(tmp_path):
    names = [f"{split}/{index:04}.png" for split in ("train", "test") for index in range(5)]
    with pytest.raises(InputError, match="serial numbers"):
        read_directory_labels(create_files(tmp_path, names))


def test_each_bad_row_is_named_and_the_others_are_kept(tmp_path):
    too_long = "w" * (MAX_LABEL_LENGTH + 1)
    rows = ["file,text", "a.png,x", "a.png,y", "b.png,", ",z", f"c.png,{too_long}", 'd.png,"p\nq"']
    labels, errors, _ = read_directory_labels(
        create_files(tmp_path, contents={"labels.csv": "\n".join(rows)})
    )
    assert list(labels.values()) == ["x"]
    causes = ["another label", "no label", "no file", "limit is 200", "line break"]
    for line, (error, cause) in enumerate(zip(errors, causes, strict=True), start=3):
        assert f"line {line}:" in str(error) and cause in str(error)


def test_a_missing_image_does_not_take_another_directorys(tmp_path):
    create_files(tmp_path, ["b/1.png"], {"labels.csv": "a/1.png,x"})
    assert list(read_directory_labels(tmp_path).labels) == [str(tmp_path / "a/1.png")]


def test_images_without_a_label_are_counted():
    assert "leaving out 4 of the" in read_directory_labels(DIRECTORIES / "sub_unlisted").origin


def test_paths_keep_their_order_and_an_empty_directory_gives_an_error(tmp_path):
    first, error, *rest = list_image_paths(["z.png", tmp_path, DIRECTORIES / "sub_unlisted"])
    assert first == "z.png" and "holds no images" in str(error)
    assert [Path(path).name for path in rest] == [f"img{index}.png" for index in range(6)]


def test_linked_directories_are_searched_once(tmp_path):
    create_files(tmp_path, ["data/a.png", "elsewhere/b.png"])
    (tmp_path / "data/link").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "data/cycle").symlink_to(tmp_path / "data")
    assert get_labels(tmp_path / "data") == {"a.png": "a", "link/b.png": "b"}


def test_the_home_directory_is_expanded(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(create_files(tmp_path, ["a.png"])))
    write_table("~/labels.csv", [("a.png", "x")])
    assert read_table("~/labels.csv") == [(2, "a.png", "x")]
    assert read_directory_labels("~").labels == dict.fromkeys(list_image_paths("~"), "x")


@pytest.mark.parametrize(
    ("name", "count", "omitted"), [("early_print", 600, 0), ("caroline", 419, 10)]
)
def test_published_sets_load_as_their_tables_do(reference, tmp_path, name, count, omitted):
    directory = shutil.copytree(reference / name, tmp_path / name, copy_function=shutil.copyfile)
    origin = read_directory_labels(directory).origin
    assert (f"leaving out {omitted} " in origin) if omitted else ("leaving out" not in origin)
    actual = get_labels(directory)
    directory.chmod(0o755)
    with (directory / "labels.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerow(["file", "text"])
        for sidecar in directory.rglob("*.gt.txt"):
            [image] = sidecar.parent.glob(sidecar.name.replace("gt.txt", "*.png"))
            csv.writer(file).writerow([image.relative_to(directory), sidecar.read_text("utf-8")])
    assert actual == get_labels(directory) and len(actual) == count


@settings(max_examples=100)
@given(st.lists(st.lists(st.text('a ,;"\n'), min_size=2), min_size=1), st.sampled_from(",;\t"))
def test_records_are_split_as_the_csv_module_wrote_them(rows, delimiter):
    output = io.StringIO()
    csv.writer(output, delimiter=delimiter, lineterminator="\n").writerows(rows)
    assert [cells for _, cells in split_records(output.getvalue()[:-1], delimiter)] == rows


@settings(max_examples=150)
@given(st.text("=+-@＝'\",; 01e.aé", min_size=1).map(str.strip).filter(bool))
@example("a;=2+2")
@example("''=1")
@example("'007")
def test_written_labels_round_trip_and_are_never_formulas(tmp_path_factory, label):
    path = tmp_path_factory.getbasetemp() / "labels.csv"
    write_table(path, [(label, label)])
    assert read_table(path) == [(2, label, label)]
    _, cells = csv.reader(path.read_text("utf-8-sig").splitlines())
    assert not any(cell.startswith(tuple("=+-@＝")) for cell in cells)


def test_labels_that_a_spreadsheet_would_convert_are_protected(tmp_path):
    converted = ["00123", "1e5", "55.70", "11-5", "12:30", "1234567890123456"]
    converted += ["TRUE", "SEP2", "1mar", "$5", "(12)", ".5", "7.", "50%"]
    write_table(tmp_path / "labels.csv", [("a.png", text) for text in [*converted, "123", "0a"]])
    _, *rows = csv.reader((tmp_path / "labels.csv").read_text().splitlines())
    assert [text for _, text in rows] == [*(f"'{text}" for text in converted), "123", "0a"]
