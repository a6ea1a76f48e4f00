"""What a user does to the panel, in a word each."""


def finish(host, section):
    """Wait for the section's job, and return its message."""
    host.settle(until=lambda: not section.job)
    return section.frameUi.messageLabel.text


def press(host, section, button):
    host.settle()
    control = getattr(section.ui, button)
    assert control.enabled, control.toolTip
    control.click()
    return finish(host, section)


def pick(host, box, text):
    """Choose the row of a combo box that holds this text."""
    host.settle()
    row = next(row for row in range(box.count) if text in box.itemText(row))
    box.setCurrentIndex(row)
    box.real.activated.emit(row)
    host.settle()
