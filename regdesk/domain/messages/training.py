"""Problems with training and evaluation, and the notes that go with provenance."""

from regdesk.domain.messages.message import MessageCode


class TrainingProblem(MessageCode):
    """Why a model cannot be trained."""

    JOB_TOO_NEW = "{path} was saved by a newer regdesk. Upgrade regdesk here, or save the job again with this version."
    JOB_NEEDS_ONE_SOURCE = "it must name either reports or a workspace"
    JOB_CANNOT_CROSS_VALIDATE = "its aim is cross-validation, which needs reports in files and not a workspace"
    BAD_TASK_NAME = '"{name}" cannot name a task. Give the column of labels another name.'
    TASK_COLUMNS_CLASH = (
        '"{name}" cannot name a task: the model has the task {task}, and in the results both would have a column '
        "{column}. Give the column of labels another name."
    )
    BAD_METASTASIS_LABEL = "A metastasis label is not positive, negative or undetermined. Mend it, or leave it blank."
    NOT_LABELS = (
        "The column {column} does not look like labels: a task has at most {classes} classes of up to {characters} "
        "characters."
    )
    NO_TYPE_COLUMN = 'The reports have no column "{column}", or it is empty.'
    SETTING_OUT_OF_RANGE = "Fine-tuning takes a number from 1 to {most:,} for {setting}."
    TOO_FEW_LABELED_PATIENTS = (
        "Too few labels: found {found:counted:patient} with a report that is labelled or decided for {task}, and "
        "learning takes at least {needed}. {advice} The current model stays as it is."
    )
    TOO_FEW_CODED_PATIENTS = (
        "Too few labels: found {found:counted:patient} with both a report and a code for {task}, and learning takes "
        "at least {needed}. {advice} The current model stays as it is."
    )
    ADD_PATIENTS = "Add more years of coded patients."
    CHECK_TASK_AND_IDS = "Check the task's name, and the labels' ids."
    TOO_FEW_CLASSES = (
        "Too few labels: at least two classes of {task} need {needed} patients each, or the model would learn to "
        "give one answer. Add patients with other codes."
    )
    JOB_UNREADABLE = "Cannot read {path}: {cause}. Check the job's name and folder."
    JOB_MALFORMED = "{path} is not a job that regdesk can run{where}: {cause}. Mend it, or save it again."
    JOB_INVALID = "{path} is not a job that regdesk can run: {rule}. Mend it, or save it again."
    NOT_INSTALLED = (
        "Teaching needs regdesk's full edition, or for an NVIDIA graphics card its GPU edition. Installing either "
        "keeps your workspaces. If regdesk came from pip, run this in its source folder instead: pip install "
        '".[train]"'
    )
    OUTPUT_EXISTS = "{output} exists already, and training never replaces anything. Name a new folder."
    RUN_OUTDATED = (
        "The run cannot be resumed, since its reports or codes have changed. Discard it, and teach a new model."
    )
    RUN_NOT_RESUMABLE = "That run cannot be resumed here. Start it again as it was started, or discard it."
    NOT_A_HUB_FOLDER = "{folder} is not a Hugging Face model's folder: it has no {config}. Name the one that has."
    NOT_A_HUB_NAME = "There is no folder {name}, nor is it a Hugging Face name. Check its spelling."
    DOWNLOAD_NEEDED = (
        "{name} is not on this computer. Give its folder, or agree to download it from Hugging Face. No report is "
        "sent anywhere."
    )
    ENCODER_UNLOADABLE = "{name} cannot be loaded as an encoder: {cause}. Choose another."
    # Causes of ENCODER_UNLOADABLE.
    IS_A_DECODER = "it writes text, unlike an encoder of BERT's kind"
    WEIGHTS_MISSING = "some of its weights are missing"
    LAYERS_SHARED = "its layers share their weights, so the top ones cannot be trained alone"
    BATCHING_CHANGES_OUTPUT = "its answers change when it is read in batches, or layer by layer"
    VOCABULARY_TOO_LARGE = "its tokenizer has more word pieces than its weights"
    NO_SPECIAL_TOKENS = "it has no opening and closing tokens, unlike an encoder of BERT's kind"
    PADDING_ID_IN_USE = "its first token is an ordinary word piece, which regdesk would take for padding"
    NO_ENGLISH_VOCABULARY = "its tokenizer's files are missing, or know no English"
    NOT_WORD_BY_WORD = "its tokenizer cannot read word by word"

    HUB_NO_WEIGHTS = "It has no weights that transformers can read. Choose another."
    HUB_GATED = 'Accept its licence on its Hugging Face page, then sign in with "hf auth login".'
    HUB_NOT_FOUND = "Hugging Face has no public model of that name. Check its spelling."
    HUB_UNREACHABLE = "Check the connection and the free disk space, or give its folder. {cause}"
    DOWNLOAD_FAILED = "{name} could not be downloaded. {cause}"
    NO_HELD_OUT_PATIENTS = "Too few labels: no patient is left to test the model on. Add more patients."
    CLASSES_WOULD_BE_LOST = (
        "The current model auto-codes {classes}, and these labels have too few of that to learn it again. Add those "
        "patients or, to give that up, go back to the starter first."
    )
    TOO_FEW_TO_CROSS_VALIDATE = (
        "Cross-validation needs at least {needed} reports with a label or a reviewer's decision of their own, since "
        "a patient's code cannot vouch for each of their reports. Add labels, or train a model and draw an audit "
        "sample."
    )
    NO_TYPE_LARGE_ENOUGH = (
        "No cancer type has enough labelled patients, in two classes of {task}. Add labels, or cross-validate one "
        "model for all types."
    )
    ENCODER_TOO_LARGE = (
        "This encoder has {millions:,.0f} million weights, and the limit is {most_millions:.0f} million. Choose a "
        "smaller one."
    )
    CHECKPOINT_UNWRITABLE = "Cannot write a checkpoint in {folder}. Free some disk space, and resume."
    WORKER_STOPPED = "Another of the launched processes stopped. Its own message says why."
    EXPORT_DIFFERS = "This encoder gives other answers once exported to ONNX, so no model was made. Choose another."
    NO_BFLOAT16 = "This graphics card has no bfloat16. Choose float16, or leave the precision automatic."
    OUT_OF_MEMORY = (
        "There is too little memory for this encoder, even for one segment at a time. Close other programs, train "
        "fewer layers, or choose a smaller encoder."
    )
    NUMBERS_OVERFLOW = "This encoder's numbers overflow in {precision}. Choose another precision or encoder."


class EvaluationProblem(MessageCode):
    """Why a model cannot be evaluated."""

    NO_SUCH_TASK = 'The model has no task "{task}". Its tasks are: {tasks}.'
    OWN_RESULTS = (
        "These are regdesk's results, so {task} holds its own answers and cannot check them. If a person has "
        "checked every row, delete the column {task}_status."
    )
    NO_LABELS = "No report has a label. Put the right answers in a column named {columns}."
    METASTASIS_ONLY = (
        "A language model is compared on {task} only. Check that task, with the right answers in a column of that name."
    )
    NOTHING_DECIDED = "No report has been decided. Decide some, or check against a file."
    NOTHING_DECIDED_SINCE = (
        "No report has been decided since the model was added. Decide some, or check against a file."
    )
    LANGUAGE_MODEL_UNLOADABLE = "{name} cannot be loaded as a language model: {cause}. Choose another."
    LANGUAGE_MODEL_TOO_LARGE = "{name} does not fit in the graphics card's memory. Try a smaller one."
    NOT_A_LANGUAGE_MODEL = "{name} lacks the weights that write text. Choose an instruction-tuned language model."
    TOKENIZER_MISSING = "{name} lacks its tokenizer's files. Copy or download the whole model again."
    CONTEXT_TOO_SHORT = "{name} reads too little at once to hold the question and a report. Choose another."


class ProvenanceNote(MessageCode):
    """Why a patient was left out of training, or what their reports say in place of their code."""

    NO_CODE = "They have reports, but no code"
    RARE_CODE = "Too few patients have this code"
    READ_AS = "They read as {codes}"
    OTHERS_READ_AS = "Other reports read as {codes}"
    NO_REPORTS = "No report has this patient's id"
    NO_USABLE_REPORTS = "Their reports are empty or cancelled"
