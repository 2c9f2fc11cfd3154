"""What a user does on the dashboard and the home page."""

from tests.browser.jobs import as_csv


def choose_file(scope, rows, name="table.csv"):
    file = {"name": name, "mimeType": "text/csv", "buffer": as_csv(rows)}
    scope.locator("input[type=file]").set_input_files(file)


def click(scope, name):
    scope.get_by_role("button", name=name, exact=True).click()
