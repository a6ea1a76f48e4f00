"""What a user does to the panel, in a word each."""

from PyQt5 import QtCore, QtWidgets

_EXACTLY = QtCore.Qt.MatchExactly


class Driver:
    """`driver["explore"]` turns to a tab or an analysis by its key, and gives its `Page`."""

    def __init__(self, host, widget):
        self.host, self.widget, self.panel = host, widget, widget.panel

    def __getitem__(self, key):
        self.host.settle()
        tabs = {page.key: number for number, page in enumerate(self.panel.pages)}
        if key == "header":
            return Page(self, self.panel.header)
        number = tabs.get(key, tabs["analyse"])
        assert self.panel.ui.tabs.isTabEnabled(number), f"the tab of {key} is disabled"
        self.panel.ui.tabs.setCurrentIndex(number)
        page = Page(self, self.panel.pages[number])
        if key in tabs:
            return page
        page.pick("analysis", page.page.pages[key].title)
        return Page(self, page.page.pages[key])

    @property
    def tab(self):
        self.host.settle()
        return self.panel.page.key

    @property
    def message(self):
        return self.panel.ui.messageLabel.text

    @property
    def summary(self):
        """Of the result beneath the analysis in view."""
        return self["analyse"].widget("summary").plainText

    def finish(self):
        """Wait for the job, and return its message."""
        self.host.settle(until=lambda: not self.panel.runner.job)
        return self.message


class Page:
    def __init__(self, driver, page):
        self.driver, self.host, self.page = driver, driver.host, page

    def __getitem__(self, name):
        return self.page[name]

    def widget(self, name):
        self.host.settle()
        return self.page.controls[name].widget

    def usable(self, name):
        """A control that can be clicked, once any group around it is opened."""
        widget = parent = self.widget(name)
        while (parent := parent.parentWidget()) is not None:
            if parent.property("collapsed"):
                parent.collapsed = False
        assert widget.visible and widget.enabled, widget.toolTip
        return widget

    def press(self, name, *answers):
        """Click a button or a tick box, give the answers to its dialogs, and wait for any job."""
        self.host.user.answers += answers
        self.usable(name).click()
        return self.driver.finish()

    def choose(self, name, item, *answers):
        """The same for an item of a button's menu."""
        self.host.user.answers += answers
        next(action for title, action in self.menu(name).items() if item in title).trigger()
        return self.driver.finish()

    def menu(self, name):
        menu = self.usable(name).real.menu()
        menu.aboutToShow.emit()
        return {action.text(): action for action in menu.actions()}

    def pick(self, name, text, *answers):
        """Choose the first row of a combo box that holds this text."""
        box = self.usable(name)
        self.host.user.answers += answers
        rows = [box.itemText(row) for row in range(box.count)]
        row = rows.index(text) if text in rows else [text in each for each in rows].index(True)
        box.setCurrentIndex(row)
        box.real.activated.emit(row)
        self.host.settle()

    def enter(self, name, value):
        """Type into a line, a box of lines or a spin box."""
        widget = self.usable(name)
        setter = {QtWidgets.QLineEdit: "setText", QtWidgets.QPlainTextEdit: "setPlainText"}
        getattr(widget, setter.get(type(widget.real), "setValue"))(value)

    def tick(self, name, *texts, on=True):
        """Tick or untick the rows of a list, or of the table of subjects, by their first cells."""
        widget = self.usable(name).real
        for text in texts:
            (item,) = widget.findItems(text, _EXACTLY)
            item.setCheckState(*[0] * isinstance(widget, QtWidgets.QTreeWidget), 2 * on)
            self.host.settle()

    def select(self, subject):
        tree = self.usable("list").real
        (item,) = tree.findItems(subject, _EXACTLY)
        tree.setCurrentItem(item)
        tree.itemClicked.emit(item, 0)
        self.host.settle()

    def column(self, number):
        tree = self.widget("list")
        return [tree.topLevelItem(row).text(number) for row in range(tree.topLevelItemCount)]

    def addNodes(self, kind="", *names):
        """In the dialog of nodes, take these rows, or else all."""
        self.press("nodes")
        dialog = self.page.dialog
        row = [kind in dialog.kind.itemText(n) for n in range(dialog.kind.count)].index(True)
        dialog.kind.setCurrentIndex(row)
        dialog.kind.real.activated.emit(row)
        for name in names:
            for item in dialog.tree.real.findItems(name, _EXACTLY | QtCore.Qt.MatchRecursive):
                item.setSelected(True)
        if not names:
            dialog.all.click()
        dialog.ok.click()
        self.host.settle()

    def slide(self, mode, value):
        self.host.settle()
        self.page.sliders[mode - 1].spin.setValue(value)

    @property
    def sliders(self):
        self.host.settle()
        return [each.spin.value for each in self.page.sliders if not each.widget.isHidden()]
