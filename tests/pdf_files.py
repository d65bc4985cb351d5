"""PDFs, typeset in memory by ReportLab."""

import io

from PIL import Image
from reportlab.lib.styles import getSampleStyleSheet
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import BaseDocTemplate, Frame, PageTemplate, Paragraph, Preformatted

WIDTH, HEIGHT = 420, 300


def typeset(paragraphs, columns=1, head="The Book of Houses", **options):
    """Pages with a running head and a number. `# ` starts a heading, and `$ ` code."""
    styles = getSampleStyleSheet()

    def decorate(canvas, _):
        canvas.setFont("Helvetica", 9)
        canvas.drawString(36, HEIGHT - 22, head)
        canvas.drawCentredString(WIDTH / 2, 14, f"- {canvas.getPageNumber()} -")

    def flowable(text):
        if text.startswith("$ "):
            return Preformatted(text[2:], styles["Code"])
        return Paragraph(text.removeprefix("# "), styles["Heading2" if text.startswith("# ") else "BodyText"])

    width = (WIDTH - 60) / columns
    frames = [Frame(30 + column * width, 30, width, HEIGHT - 66) for column in range(columns)]
    with io.BytesIO() as file:
        document = BaseDocTemplate(file, pagesize=(WIDTH, HEIGHT), **options)
        document.addPageTemplates(PageTemplate(frames=frames, onPage=decorate))
        document.build(list(map(flowable, paragraphs)))
        return file.getvalue()


def drawn(*pages):
    """Each page is a list of lines, or None for a scan."""
    with io.BytesIO() as file:
        canvas = Canvas(file, pagesize=(WIDTH, HEIGHT))
        for lines in pages:
            if lines is None:
                canvas.drawImage(ImageReader(Image.new("L", (40, 30), 200)), 0, 0, WIDTH, HEIGHT)
            for number, line in enumerate(lines or []):
                canvas.drawString(30, HEIGHT - 50 - 14 * number, line)
            canvas.showPage()
        canvas.save()
        return file.getvalue()
